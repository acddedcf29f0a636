-- What each object needs, and which objects are only parts of another one's definition.
SELECT DISTINCT concat(classid, ':', objid) COLLATE "C", concat(refclassid, ':', refobjid) COLLATE "C",
       deptype IN ('i', 'e') AND NOT (classid = refclassid AND classid = 'pg_trigger'::regclass)
       OR deptype = 'a' AND CASE classid
           WHEN 'pg_constraint'::regclass THEN EXISTS (
               SELECT FROM pg_constraint k LEFT JOIN pg_class c ON c.oid = conrelid
               WHERE k.oid = objid AND (contypid <> 0 AND convalidated OR relkind = 'f' OR contype = 'p'))
           WHEN 'pg_attrdef'::regclass THEN EXISTS (SELECT FROM pg_class WHERE oid = refobjid AND relkind IN ('v', 'f'))
           ELSE classid IN ('pg_amop'::regclass, 'pg_amproc'::regclass)
                AND refclassid IN ('pg_opclass'::regclass, 'pg_opfamily'::regclass) END
FROM pg_depend
WHERE objid >= 16384 AND refobjid >= 16384 AND (classid, objid) <> (refclassid, refobjid)
ORDER BY 1, 2, 3

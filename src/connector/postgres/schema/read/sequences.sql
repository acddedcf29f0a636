SELECT json_build_object(
    'relation', o.refobjid,
    'schema', n.nspname,
    'name', c.relname,
    'start', s.seqstart::text,
    'increment', s.seqincrement::text,
    'minimum', s.seqmin::text,
    'maximum', s.seqmax::text,
    'cycles', s.seqcycle,
    'comment', note.description,
    'attributes', json_build_object(
        'id', concat(c.tableoid, ':', c.oid),
        'type', format_type(s.seqtypid, NULL),
        'cache', s.seqcache::text,
        'unlogged', nullif(c.relpersistence = 'u', false)::text,
        'identity', nullif(o.deptype = 'i', false)::text,
        'relation', o.refobjid,
        'column', a.attname,
        -- Something other than its own column's default uses it.
        'shared', nullif(o.deptype = 'a' AND EXISTS (
            SELECT FROM pg_depend u
            WHERE u.refclassid = c.tableoid AND u.refobjid = c.oid AND u.deptype = 'n' AND NOT EXISTS (
                SELECT FROM pg_attrdef d
                WHERE d.tableoid = u.classid AND d.oid = u.objid AND adrelid = o.refobjid)), false)::text))
FROM pg_sequence s
JOIN pg_class c ON c.oid = s.seqrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_depend o ON o.classid = c.tableoid AND o.objid = c.oid AND o.refclassid = c.tableoid
                     AND o.deptype IN ('a', 'i')
LEFT JOIN pg_attribute a ON a.attrelid = o.refobjid AND a.attnum = o.refobjsubid
LEFT JOIN pg_description note ON note.classoid = c.tableoid AND note.objoid = c.oid AND note.objsubid = 0
WHERE n.nspname !~ '^(pg_|information_schema$|_rowlift(_[0-9a-f]{16})?$)'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
ORDER BY n.nspname, c.relname

-- How the columns of table $1 are stored. A table with no columns gives one row.
WITH RECURSIVE stored (number, type, modifier) AS (
    SELECT attnum, atttypid, atttypmod FROM pg_attribute
    WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT s.number, d.typbasetype, d.typtypmod FROM stored s JOIN pg_type d ON d.oid = s.type AND d.typtype = 'd'
)
SELECT c.relkind, a.attname, a.attnum, t.oid, t.typarray,
       format_type(t.oid, -1), format_type(t.oid, s.modifier),
       (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
        WHERE oid = a.attcollation),
       coalesce((SELECT oprnamespace::regnamespace::text FROM pg_operator
                 WHERE oprname = '=' AND oprleft = t.oid AND oprright = t.oid
                 ORDER BY oprnamespace <> t.typnamespace LIMIT 1), 'pg_catalog'),
       t.typtype = 'e', t.typcategory = 'A', a.attidentity = 'a',
       -- Other binary forms hold OIDs, vary with an extension's version, or don't read back every value.
       t.typtype = 'e' OR (t.oid < 10000 AND t.typtype <> 'c' AND t.typsend <> 0
                           AND t.typname !~ '^_?(reg|pg_|xml|aclitem|tsquery|gtsvector|int2vector|oidvector)')
FROM pg_class c
LEFT JOIN (stored s
           JOIN pg_type t ON t.oid = s.type AND t.typtype <> 'd'
           JOIN pg_attribute a ON a.attrelid = $1::regclass AND a.attnum = s.number) ON true
WHERE c.oid = $1::regclass

-- Of the indexes of table $1, the best for finding rows by the columns numbered $2: the leading columns of it
-- that are among those.
WITH usable AS (
    SELECT i.indexrelid, i.indisunique, i.indkey, i.indoption, i.indrelid,
           coalesce((SELECT min(n) FROM generate_series(0, cardinality(i.indoption::int2[]) - 1) AS n
                     LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n]
                     JOIN pg_opclass o ON o.oid = i.indclass[n]
                     WHERE NOT (i.indkey[n] = ANY ($2::int2[]) AND a.attcollation = i.indcollation[n]
                                AND o.opcdefault)),
                    cardinality(i.indoption::int2[])) AS width
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
    WHERE i.indrelid = $1::regclass AND i.indisvalid AND i.indpred IS NULL AND m.amname IN ('btree', 'hash')
), best AS (
    SELECT indkey, width FROM usable WHERE width > 0
    ORDER BY indisunique AND width = cardinality(indoption::int2[]) DESC,
             (SELECT min(CASE WHEN n_distinct < 0 THEN n_distinct ELSE 1 / (1 + n_distinct) END)
              FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
              JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = indkey[0]
              JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = (n.nspname, c.relname, a.attname)
              WHERE c.oid = indrelid),
             width DESC
    LIMIT 1
)
SELECT DISTINCT indkey[n] FROM best, generate_series(0, width - 1) AS n

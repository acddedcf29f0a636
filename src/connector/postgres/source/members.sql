-- The tables $1, or all if that is NULL, each with its partitions. It locks none of them.
--
-- The digest changes with any DDL that matters, and not with VACUUM FULL, CLUSTER, TRUNCATE or REINDEX.
-- Retyping a column with USING may change nothing but its values. That shows in a new OID for its default, or
-- else in the xmin of its catalog row, which VACUUM FULL also changes if the column was added with a default.
WITH RECURSIVE member (root, oid) AS (
    SELECT oid, oid FROM pg_class
    WHERE relkind IN ('r', 'p', 'f') AND ($1::oid[] IS NULL AND oid >= 16384 AND NOT relispartition OR oid = ANY ($1))
  UNION ALL
    SELECT m.root, i.inhrelid FROM member m
    JOIN pg_class c ON c.oid = m.oid AND c.relkind = 'p'
    JOIN pg_inherits i ON i.inhparent = m.oid
)
SELECT m.root, c.oid, c.oid::regclass, c.relkind, c.relreplident,
       (SELECT relname FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = c.oid AND indisreplident),
       (SELECT json_agg(a.attname) FROM pg_index i
        JOIN pg_attribute a ON a.attrelid = c.oid
                           AND a.attnum = ANY ((i.indkey::int2[])[0:cardinality(i.indoption::int2[]) - 1])
        WHERE i.indrelid = c.oid AND i.indimmediate AND i.indisvalid
          AND (c.relreplident = 'd' AND i.indisprimary OR c.relreplident = 'i' AND i.indisreplident)),
       pg_has_role(c.relowner, 'USAGE'),
       md5(concat_ws(' ', c.oid, c.oid::regclass, c.relpersistence, c.relrowsecurity, c.relpartbound,
           -- PostgreSQL 10 does not publish TRUNCATE.
           CASE WHEN current_setting('server_version_num')::int < 110000 THEN c.relfilenode END,
           ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno),
           ARRAY(SELECT concat_ws(' ', a.attnum, a.attname, a.atttypid, a.atttypmod, a.attnotnull, a.attcollation,
                     a.attidentity,
                     coalesce((SELECT 'default ' || oid FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum),
                              CASE WHEN NOT a.attisdropped THEN a.xmin::text END),
                     CASE WHEN a.atttypid >= 16384 THEN ARRAY(
                         WITH RECURSIVE used (type) AS (
                             SELECT a.atttypid
                           UNION
                             SELECT unnest(ARRAY[t.typbasetype, t.typelem]
                                           || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid))
                             FROM used JOIN pg_type t ON t.oid = used.type AND t.oid >= 16384)
                         SELECT concat_ws(' ', t.oid::regtype,
                             ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
                             ARRAY(SELECT (attname, atttypid)::text FROM pg_attribute
                                   WHERE attrelid = t.typrelid ORDER BY attnum),
                             ARRAY(SELECT oid FROM pg_constraint WHERE contypid = t.oid ORDER BY 1))
                         FROM used JOIN pg_type t ON t.oid = used.type AND t.oid >= 16384 ORDER BY t.oid)::text END)
                 FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 ORDER BY a.attnum),
           ARRAY(SELECT concat_ws(' ', indexrelid::regclass, indisunique, indkey, indclass, indoption, indexprs, indpred)
                        COLLATE "C"
                 FROM pg_index WHERE indrelid = c.oid AND indisvalid ORDER BY 1),
           ARRAY(SELECT concat_ws(' ', oid, conname, convalidated, condeferrable, condeferred)
                 FROM pg_constraint WHERE conrelid = c.oid ORDER BY oid),
           ARRAY(SELECT t.oid FROM pg_trigger t
                 WHERE tgrelid = c.oid AND NOT tgisinternal AND tgname !~ '^rowlift_fence_' ORDER BY 1),
           ARRAY(SELECT oid FROM pg_policy WHERE polrelid = c.oid ORDER BY 1)))
FROM member m JOIN pg_class c ON c.oid = m.oid
ORDER BY m.root, c.oid

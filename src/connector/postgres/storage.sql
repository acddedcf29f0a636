-- The pages of table $1 in all and in its largest partition, and whether any part of it has been rewritten
-- since the transaction's snapshot, which would then see it empty.
WITH RECURSIVE part (oid) AS (
    SELECT $1::regclass::oid
  UNION ALL
    SELECT i.inhrelid FROM part p
    JOIN pg_class c ON c.oid = p.oid AND c.relkind = 'p'
    JOIN pg_inherits i ON i.inhparent = p.oid
)
SELECT sum(size)::bigint / current_setting('block_size')::int, max(size) / current_setting('block_size')::int,
       bool_or(c.oid IS NULL OR c.relkind = 'r' AND c.relfilenode <> coalesce(pg_relation_filenode(p.oid), 0)),
       bool_or(c.relkind = 'f')
FROM part p LEFT JOIN pg_class c ON c.oid = p.oid, pg_relation_size(p.oid) AS size

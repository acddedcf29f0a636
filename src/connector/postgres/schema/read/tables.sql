-- Tables, each followed by its partitions, level by level.
WITH RECURSIVE tree (oid, root, parent, depth, root_schema, root_name) AS (
    SELECT c.oid, c.oid, 0::oid, 0, n.nspname, c.relname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition
      AND n.nspname !~ '^(pg_|information_schema$|_rowlift(_[0-9a-f]{16})?$)'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
    UNION ALL
    SELECT c.oid, root, tree.oid, depth + 1, root_schema, root_name
    FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid JOIN pg_class c ON c.oid = i.inhrelid
    WHERE c.relispartition
)
SELECT json_build_object(
    'schema', n.nspname,
    'name', c.relname,
    'root', nullif(root, c.oid),
    'comment', note.description,
    'unlogged', c.relpersistence = 'u' AND c.relkind = 'r' OR c.relkind = 'f',
    'estimated_rows', greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::bigint,
    -- Asking for a file's size takes a lock, so that is kept for tables that have no statistics.
    'estimated_bytes', CASE WHEN c.relpages = 0 THEN pg_table_size(c.oid) ELSE
        (c.relpages::bigint + coalesce(toast.relpages, 0)) * current_setting('block_size')::int END,
    'partition_method', strpos('rlh', p.partstrat::text),
    'partition_key', (
        SELECT json_agg(json_build_object('column', (
            SELECT count(*) - 1 FROM pg_attribute
            WHERE attrelid = c.oid AND attnum BETWEEN 1 AND k.number AND NOT attisdropped)) ORDER BY k.place)
        FROM unnest(p.partattrs::int2[]) WITH ORDINALITY k (number, place)),
    'attributes', json_build_object(
        'oid', c.oid,
        'id', concat(c.tableoid, ':', c.oid),
        'partition_by', CASE c.relkind WHEN 'p' THEN pg_get_partkeydef(c.oid) END,
        'partition_of', nullif(parent, 0),
        'bound', pg_get_expr(c.relpartbound, 0),
        'parents', (SELECT string_agg(inhparent::text, ' ' ORDER BY inhseqno) FROM pg_inherits
                    WHERE inhrelid = c.oid AND NOT c.relispartition),
        'inherited', nullif(c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid), false)::text,
        'of_type', format_type(nullif(c.reloftype, 0), NULL),
        'unlogged', nullif(c.relpersistence = 'u' AND c.relkind = 'r', false)::text,
        'foreign', nullif(c.relkind = 'f', false)::text,
        'access_method', (SELECT amname FROM pg_am WHERE oid = c.relam AND amname <> 'heap'),
        'options', (
            SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ')
            FROM (VALUES ('', c.reloptions), ('toast.', toast.reloptions)) o (prefix, options),
                 pg_options_to_table(options)),
        -- Where rowlift has widened it, its note tells what the owner chose.
        'replica_identity', coalesce(CASE c.relreplident WHEN 'f' THEN (
            SELECT left(obj_description(oid, 'pg_type'), 1) FROM pg_type
            WHERE typname = ('rowlift widened ' || c.oid)::name ORDER BY oid DESC LIMIT 1) END, c.relreplident::text),
        'row_security', nullif(c.relrowsecurity, false)::text,
        'force_row_security', nullif(c.relforcerowsecurity, false)::text))
FROM tree
JOIN pg_class c ON c.oid = tree.oid
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
LEFT JOIN pg_partitioned_table p ON p.partrelid = c.oid
LEFT JOIN pg_description note ON note.classoid = c.tableoid AND note.objoid = c.oid AND note.objsubid = 0
ORDER BY root_schema, root_name, depth, n.nspname, c.relname

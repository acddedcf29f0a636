-- The indexes of tables, with the constraints that they enforce.
SELECT json_build_object(
    'relation', i.indrelid,
    'name', c.relname,
    'failed', NOT i.indisvalid AND t.relkind = 'r',
    'primary', i.indisprimary AND i.indisvalid,
    'unique', i.indisunique AND i.indisvalid,
    'deferrable', k.condeferrable,
    'nulls_not_distinct', {{15: i.indnullsnotdistinct | false}},
    'method', CASE am.amname WHEN 'btree' THEN 0 WHEN 'hash' THEN 1 ELSE 4 END,
    'parts', (
        SELECT json_agg(json_build_object(
            'column', (SELECT count(*) - 1 FROM pg_attribute
                       WHERE attrelid = t.oid AND attnum BETWEEN 1 AND i.indkey[p] AND NOT attisdropped),
            'expression', CASE i.indkey[p] WHEN 0 THEN pg_get_indexdef(c.oid, p + 1, false) END,
            'descending', am.amname = 'btree' AND i.indoption[p] & 1 = 1) ORDER BY p)
        FROM generate_series(0, {{11: i.indnkeyatts | i.indnatts}} - 1) p),
    'predicate', CASE WHEN i.indpred IS NOT NULL THEN pg_get_expr(i.indpred, i.indrelid) END,
    'comment', note.description,
    'definition', CASE WHEN i.indisexclusion THEN pg_get_constraintdef(k.oid) ELSE definition END,
    'attributes', json_build_object(
        -- All that follows the names of the index and its table.
        'body', substr(definition, 1 + length(format('CREATE %sINDEX %I ON %s%s ',
            CASE WHEN i.indisunique THEN 'UNIQUE ' END, c.relname, CASE t.relkind WHEN 'p' THEN 'ONLY ' END,
            t.oid::regclass))),
        'incomplete_unique', nullif(i.indisunique AND NOT i.indisvalid, false)::text,
        'constraint', CASE WHEN i.indisexclusion THEN 'x' ELSE k.contype END,
        'constraint_definition', CASE WHEN i.indisexclusion OR t.relkind = 'p' THEN pg_get_constraintdef(k.oid) END,
        'constraint_comment', key_note.description,
        'initially_deferred', nullif(k.condeferred, false)::text,
        'oid', c.oid,
        'parent', (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid),
        'replica_identity', nullif(i.indisreplident OR t.relreplident = 'f' AND 'i' || c.relname = (
            SELECT obj_description(oid, 'pg_type') FROM pg_type
            WHERE typname = ('rowlift widened ' || t.oid)::name ORDER BY oid DESC LIMIT 1), false)::text,
        'clustered', nullif(i.indisclustered, false)::text,
        'statistics', (SELECT string_agg(format('ALTER COLUMN %s SET STATISTICS %s', attnum, attstattarget), ', '
                                         ORDER BY attnum)
                       FROM pg_attribute WHERE attrelid = c.oid AND attstattarget >= 0)))
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_am am ON am.oid = c.relam
LEFT JOIN pg_constraint k ON k.conindid = c.oid AND k.conrelid = t.oid AND k.contype IN ('p', 'u', 'x')
LEFT JOIN pg_description note ON note.classoid = c.tableoid AND note.objoid = c.oid AND note.objsubid = 0
LEFT JOIN pg_description key_note ON key_note.classoid = k.tableoid AND key_note.objoid = k.oid AND key_note.objsubid = 0,
     pg_get_indexdef(c.oid) AS definition
WHERE t.oid >= 16384 AND t.relkind IN ('r', 'p') AND t.relpersistence <> 't'
ORDER BY i.indrelid, NOT i.indisprimary, c.relname

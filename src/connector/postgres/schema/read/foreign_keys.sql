-- Foreign keys, without the copies that the server makes for each partition of the table they refer to.
SELECT json_build_object(
    'relation', k.conrelid,
    'name', k.conname,
    'columns', (SELECT json_agg(attname ORDER BY place) FROM unnest(k.conkey) WITH ORDINALITY u (number, place)
                JOIN pg_attribute ON attrelid = k.conrelid AND attnum = number),
    'parent_schema', n.nspname,
    'parent_table', p.relname,
    'parent_columns', (SELECT json_agg(attname ORDER BY place)
                       FROM unnest(k.confkey) WITH ORDINALITY u (number, place)
                       JOIN pg_attribute ON attrelid = k.confrelid AND attnum = number),
    'on_delete', strpos('rcnd', k.confdeltype::text),
    'on_update', strpos('rcnd', k.confupdtype::text),
    'deferrable', k.condeferrable,
    'initially_deferred', k.condeferred,
    'match_full', k.confmatchtype = 'f',
    'not_validated', NOT k.convalidated,
    'definition', pg_get_constraintdef(k.oid),
    'attributes', json_build_object(
        'parent', k.confrelid,
        'inherited', {{11: nullif(k.conparentid <> 0, false)::text | NULL}},
        'not_enforced', {{18: nullif(NOT k.conenforced, false)::text | NULL}},
        'period', {{18: nullif(k.conperiod, false)::text | NULL}},
        'set_columns', {{15: (SELECT string_agg(quote_ident(attname), ', ' ORDER BY place)
                              FROM unnest(k.confdelsetcols) WITH ORDINALITY u (number, place)
                              JOIN pg_attribute ON attrelid = k.conrelid AND attnum = number) | NULL}},
        'comment', note.description))
FROM pg_constraint k
JOIN pg_class p ON p.oid = k.confrelid
JOIN pg_namespace n ON n.oid = p.relnamespace
LEFT JOIN pg_description note ON note.classoid = k.tableoid AND note.objoid = k.oid AND note.objsubid = 0
WHERE k.contype = 'f'
  {{11: AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = k.conrelid) | }}
ORDER BY k.conrelid, k.conname

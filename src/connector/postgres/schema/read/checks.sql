-- CHECKs, and the NOT NULL constraints that rows may break.
SELECT json_build_object(
    'relation', k.conrelid,
    'name', k.conname,
    'expression', expression,
    'not_validated', NOT k.convalidated,
    'attributes', json_build_object(
        'inherited', nullif(NOT k.conislocal, false)::text,
        'no_inherit', nullif(k.connoinherit, false)::text,
        'not_enforced', {{18: nullif(NOT k.conenforced, false)::text | NULL}},
        'not_null', (SELECT attname FROM pg_attribute
                     WHERE k.contype = 'n' AND attrelid = k.conrelid AND attnum = k.conkey[1]),
        -- A row that passed once may not pass again, if the check reads the clock or calls a user's function.
        'unsteady', nullif(expression ~ '\m(now\(|CURRENT_|LOCALTIME|SESSION_USER|current_setting|\w+_timestamp\(|age\()'
                           OR EXISTS (SELECT FROM pg_depend WHERE classid = k.tableoid AND objid = k.oid
                                      AND refclassid = 'pg_proc'::regclass), false)::text,
        'comment', note.description))
FROM pg_constraint k
LEFT JOIN pg_description note ON note.classoid = k.tableoid AND note.objoid = k.oid AND note.objsubid = 0,
     coalesce(pg_get_expr(k.conbin, k.conrelid),
              (SELECT format('(%I IS NOT NULL)', attname) FROM pg_attribute
               WHERE attrelid = k.conrelid AND attnum = k.conkey[1])) AS expression
WHERE k.conrelid >= 16384 AND (k.contype = 'c' OR k.contype = 'n' AND NOT k.convalidated)
ORDER BY k.conrelid, k.conname

-- In words, the oldest other transaction that holds a lock on one of the relations $1 (unless $2, a lock that
-- only reading needs), or that process $3 waits for.
SELECT coalesce('the prepared transaction ' || quote_literal(p.gid),
                'the transaction of process ' || l.pid
                    || coalesce(' (user ' || a.usename || coalesce(', application ' || nullif(a.application_name, ''), '')
                                || coalesce(', open since ' || date_trunc('second', a.xact_start), '') || ')', ''))
FROM pg_locks l
LEFT JOIN pg_stat_activity a ON a.pid = l.pid
LEFT JOIN (pg_locks x JOIN pg_prepared_xacts p ON p.transaction = x.transactionid)
       ON l.pid IS NULL AND x.virtualtransaction = l.virtualtransaction
WHERE l.granted AND l.pid IS DISTINCT FROM pg_backend_pid()
  AND (l.relation = ANY ($1::oid[]) AND ($2::bool OR l.mode NOT IN ('AccessShareLock', 'RowShareLock'))
           AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
       OR l.transactionid::text IN (SELECT transactionid::text FROM pg_locks WHERE pid = $3::int AND NOT granted))
ORDER BY coalesce(p.prepared, a.xact_start)
LIMIT 1

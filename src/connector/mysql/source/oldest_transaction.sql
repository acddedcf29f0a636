SELECT CONCAT(
    IF(t.trx_mysql_thread_id = 0, 'a prepared XA transaction (see XA RECOVER)',
       CONCAT('the transaction of connection ', t.trx_mysql_thread_id,
              COALESCE(CONCAT(' (', p.user, '@', p.host, ')'), ''))),
    ', which has changed ', t.trx_rows_modified, ' rows')
FROM information_schema.innodb_trx AS t
LEFT JOIN information_schema.processlist AS p ON p.id = t.trx_mysql_thread_id
WHERE t.trx_mysql_thread_id <> CONNECTION_ID()
ORDER BY t.trx_rows_modified = 0, t.trx_started
LIMIT 1

-- innodb_trx is here to demand PROCESS, without which other users' statements would be hidden.
SELECT COUNT(*) + 0 * (SELECT COUNT(*) FROM information_schema.innodb_trx)
FROM information_schema.processlist
WHERE command IN ('Query', 'Execute', 'Fetch') AND time >= 1 AND id <> CONNECTION_ID()
  AND user NOT IN ('system user', 'event_scheduler')

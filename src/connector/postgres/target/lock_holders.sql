-- The oldest transactions of others that hold locks on the tables here.
SELECT string_agg(format('process %s of %s', pid, usename), ', ') FROM (
    SELECT pid, usename FROM pg_stat_activity a
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND EXISTS (
        SELECT FROM pg_locks l WHERE l.pid = a.pid AND granted AND relation >= 16384)
    ORDER BY xact_start LIMIT 3) holders

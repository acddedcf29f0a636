-- Settings for a connection that writes. A larger amount of memory that the server grants is kept.
SELECT set_config(name, value, false)
FROM pg_settings JOIN (VALUES
    ('maintenance_work_mem', '262144'),
    ('work_mem', '32768')
) AS wanted (name, value) USING (name)
WHERE setting::bigint < value::bigint;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
SET enable_seqscan = on;
SET enable_indexscan = on;
SET enable_bitmapscan = on;
SET enable_nestloop = on;
SET enable_tidscan = on;
SET max_parallel_workers_per_gather = 0;
-- The locks of a machine that has vanished go within a minute.
SET tcp_keepalives_idle = 30;
SET tcp_keepalives_interval = 10;
SET tcp_keepalives_count = 3

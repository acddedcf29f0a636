-- What reading the log needs of the server and of the user.
SELECT current_setting('wal_level'),
       pg_is_in_recovery(),
       current_setting('max_replication_slots')::int,
       (SELECT count(*) FROM pg_replication_slots),
       current_setting('max_wal_senders')::int,
       (SELECT count(*) FROM pg_stat_replication),
       has_database_privilege(current_database(), 'CREATE'),
       quote_ident(current_database()),
       quote_ident(current_user),
       -- A managed service grants replication through a role of its own.
       (SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = current_user)
           OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')),
       (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
           OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_superuser' AND pg_has_role(oid, 'MEMBER')),
       current_setting('hot_standby_feedback')::bool

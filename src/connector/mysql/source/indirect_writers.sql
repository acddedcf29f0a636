SELECT * FROM (
    SELECT table_schema AS schema_name, table_name, table_type = 'VIEW' AS writes_when_read
    FROM information_schema.tables
    WHERE table_type = 'VIEW' OR engine IN ('MRG_MYISAM', 'MRG_MyISAM')
    UNION ALL
    SELECT routine_schema, routine_name, TRUE FROM information_schema.routines WHERE routine_type <> 'PROCEDURE'
    UNION ALL
    SELECT event_object_schema, event_object_table, FALSE FROM information_schema.triggers
) AS objects
WHERE schema_name NOT IN ('sys', 'mysql')

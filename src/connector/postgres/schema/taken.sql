-- What holds the names in the JSON array $1, but for indexes and sequences that go with a table listed here.
WITH wanted AS (
    SELECT n.oid AS namespace, item->>1 AS name, item->>2 IS NOT NULL AS is_routine
    FROM json_array_elements($1::json) item JOIN pg_namespace n ON n.nspname::text = item->>0
), taken (class, oid) AS (
    SELECT c.tableoid, c.oid FROM wanted JOIN pg_class c ON relnamespace = namespace AND relname = name::name
    WHERE relkind <> 'c' AND NOT is_routine
    UNION
    SELECT t.tableoid, t.oid FROM wanted JOIN pg_type t ON typnamespace = namespace AND typname = name::name
    WHERE typelem = 0 AND NOT is_routine AND NOT EXISTS (SELECT FROM pg_class WHERE oid = typrelid AND relkind <> 'c')
    UNION
    SELECT p.tableoid, p.oid FROM wanted JOIN pg_proc p ON pronamespace = namespace AND proname = name::name
    WHERE is_routine AND pronargs = 0
)
SELECT o.type, o.identity, class || ':' || taken.oid
FROM taken, pg_identify_object(class, oid, 0) o
WHERE NOT EXISTS (
    SELECT FROM pg_depend d
    LEFT JOIN pg_constraint k ON d.refclassid = k.tableoid AND d.refobjid = k.oid
    JOIN taken whole ON whole.oid = coalesce(k.conrelid, d.refobjid) AND whole.oid <> d.objid
    WHERE d.classid = taken.class AND d.objid = taken.oid AND d.deptype IN ('a', 'i'))
ORDER BY o.identity

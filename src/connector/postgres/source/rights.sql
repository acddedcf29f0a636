-- What keeps the user from reading all of the tables and sequences with the schemas $1 and the names $2: each
-- problem with the statement that fixes it.
SELECT DISTINCT problem, fix
FROM unnest($1::text[], $2::text[]) AS wanted (schema, name)
JOIN pg_namespace n ON n.nspname = wanted.schema::name
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name::name,
LATERAL (VALUES
    (has_schema_privilege(n.oid, 'USAGE'),
     format('the source user may not use the schema %I', n.nspname),
     format('GRANT USAGE ON SCHEMA %I TO %I;', n.nspname, current_user)),
    (has_table_privilege(c.oid, 'SELECT'),
     format('the source user may not read %s', c.oid::regclass),
     format('GRANT SELECT ON %s TO %I;', c.oid::regclass, current_user)),
    (NOT c.relrowsecurity
         OR (pg_has_role(c.relowner, 'USAGE') AND NOT c.relforcerowsecurity)
         OR (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user),
     format('row security hides rows of %s from the source user', c.oid::regclass),
     format('ALTER ROLE %I BYPASSRLS;', current_user))
) AS checks (passed, problem, fix)
WHERE NOT passed
ORDER BY 1

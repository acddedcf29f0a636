-- The roles named in the JSON array $1, and those tied to them by membership. Built-in roles are on any server.
WITH RECURSIVE ties (one, other) AS (
    SELECT roleid, member FROM pg_auth_members UNION SELECT member, roleid FROM pg_auth_members
), wanted (oid) AS (
    SELECT oid FROM pg_roles WHERE $1::jsonb ? rolname::text AND rolname !~ '^pg_'
    UNION
    SELECT unnest(ARRAY(SELECT other FROM ties WHERE one = wanted.oid AND pg_get_userbyid(other) !~ '^pg_')) FROM wanted
)
SELECT json_build_object(
    'name', rolname,
    'can_log_in', rolcanlogin,
    'member_of', (
        SELECT json_agg(json_build_object('role', role, 'admin', admin, 'inherit', inherit, 'set', "set") ORDER BY role)
        FROM (SELECT pg_get_userbyid(roleid), bool_or(admin_option), {{16: bool_or(inherit_option) | rolinherit}},
                     {{16: bool_or(set_option) | true}}
              FROM pg_auth_members WHERE member = r.oid GROUP BY roleid, member) m (role, admin, inherit, "set")),
    'attributes', json_build_object(
        'options', concat_ws(' ', CASE WHEN NOT rolinherit THEN 'NOINHERIT' END,
                             'CONNECTION LIMIT ' || nullif(rolconnlimit, -1),
                             'VALID UNTIL ' || quote_literal(rolvaliduntil)),
        'powers', nullif(concat_ws(' ', CASE WHEN rolsuper THEN 'SUPERUSER' END,
                                   CASE WHEN rolcreatedb THEN 'CREATEDB' END,
                                   CASE WHEN rolcreaterole THEN 'CREATEROLE' END,
                                   CASE WHEN rolreplication THEN 'REPLICATION' END,
                                   CASE WHEN rolbypassrls THEN 'BYPASSRLS' END), ''),
        'comment', shobj_description(r.oid, 'pg_authid')))
FROM pg_roles r JOIN wanted USING (oid)
ORDER BY rolname

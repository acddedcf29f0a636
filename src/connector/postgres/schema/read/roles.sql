-- The roles named in the JSON array $1, and those tied to them by membership. Built-in roles are on any server.
WITH RECURSIVE wanted (oid) AS (
    SELECT oid FROM pg_roles WHERE rolname IN (SELECT json_array_elements_text($1::json)) AND rolname !~ '^pg_'
    UNION
    SELECT r.oid
    FROM wanted JOIN pg_auth_members m ON wanted.oid IN (m.roleid, m.member)
    JOIN pg_roles r ON r.oid IN (m.roleid, m.member) AND r.rolname !~ '^pg_'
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

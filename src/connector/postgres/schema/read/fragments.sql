-- Pieces of DDL that several kinds of object share.
WITH collations AS (
    SELECT oid, name, 'COLLATE ' || name AS clause
    FROM pg_collation, format('%s.%I', collnamespace::regnamespace, collname) AS name
), routines AS (
    SELECT oid, format('%s.%I', pronamespace::regnamespace, proname) AS name FROM pg_proc
), operators AS (
    SELECT oid, format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS name FROM pg_operator
), firing (code, verb) AS (
    VALUES ('D', 'DISABLE'), ('R', 'ENABLE REPLICA'), ('A', 'ENABLE ALWAYS')
), secrets (pattern) AS (
    VALUES ('(password|passwd|pwd|secret|token|_key)$')
), options AS (
    -- Each list of foreign-data options, without its secrets
    SELECT list,
           ' OPTIONS (' || string_agg(format('%I %L', name, value), ', ' ORDER BY place) FILTER (WHERE NOT secret) || ')' AS clause,
           string_agg(name, ', ' ORDER BY place) FILTER (WHERE secret) AS withheld
    FROM (SELECT fdwoptions FROM pg_foreign_data_wrapper UNION SELECT srvoptions FROM pg_foreign_server
          UNION SELECT umoptions FROM pg_user_mappings UNION SELECT ftoptions FROM pg_foreign_table
          UNION SELECT attfdwoptions FROM pg_attribute JOIN pg_foreign_table ON ftrelid = attrelid) l (list),
         pg_options_to_table(list) WITH ORDINALITY o (name, value, place),
         LATERAL (SELECT name ~* pattern OR value ~* '(password|pwd)\s*=|://[^/]*:[^/]*@' FROM secrets) s (secret)
    GROUP BY list
), members AS (
    -- The operators and functions of each operator class or family
    SELECT d.*, clause
    FROM (SELECT tableoid, oid, format('OPERATOR %s %s%s', amopstrategy, amopopr::regoperator,
                     (SELECT format(' FOR ORDER BY %s.%I', opfnamespace::regnamespace, opfname)
                      FROM pg_opfamily WHERE oid = amopsortfamily))
          FROM pg_amop WHERE oid >= 16384
          UNION ALL
          SELECT tableoid, oid, format('FUNCTION %s (%s, %s) %s', amprocnum, amproclefttype::regtype,
                                       amprocrighttype::regtype, amproc::regprocedure)
          FROM pg_amproc WHERE oid >= 16384) m (class, oid, clause), LATERAL (
        SELECT refclassid, refobjid FROM pg_depend
        WHERE classid = class AND objid = m.oid AND refclassid IN ('pg_opclass'::regclass, 'pg_opfamily'::regclass)
        LIMIT 1) d (classid, objid)
), fields AS (
    -- The columns of composite types, views and foreign tables, and the statements that complete them
    SELECT attrelid,
           string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
                  (SELECT clause FROM options WHERE list = attfdwoptions),
                  (SELECT ' ' || clause FROM collations WHERE oid = attcollation AND oid <> typcollation),
                  CASE WHEN attnotnull THEN ' NOT NULL' END), ', ' ORDER BY attnum) AS clauses,
           string_agg(concat(format('; COMMENT ON COLUMN %s.%I IS ', attrelid::regclass, attname) ||
                      quote_literal(col_description(attrelid, attnum)),
                  alteration || (SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef
                                 WHERE adrelid = attrelid AND adnum = attnum),
                  alteration || 'STATISTICS ' || nullif(attstattarget, -1)), '' ORDER BY attnum) AS settings
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_class c ON c.oid = attrelid,
         format('; ALTER TABLE %s ALTER COLUMN %I SET ', attrelid::regclass, attname) AS alteration
    WHERE attnum > 0 AND c.oid >= 16384 AND relkind IN ('c', 'v', 'm', 'f')
    GROUP BY attrelid
),

-- What the steps of a revision do to tables, where that depends on what the target has at that moment.

-- The table and its partitions
CREATE FUNCTION _rowlift.family(regclass) RETURNS SETOF regclass LANGUAGE sql STRICT AS $$
WITH RECURSIVE tree (oid) AS (
    SELECT $1::oid
    UNION ALL
    SELECT c.oid FROM tree JOIN pg_inherits ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid WHERE relispartition)
SELECT oid::regclass FROM tree
$$;

-- Drops the task's views on the table, or on one of its columns.
CREATE FUNCTION _rowlift.drop_views(regclass, name DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _rowlift.drop_dependents('pg_class'::regclass, member, attnum)
    FROM _rowlift.family($1) member LEFT JOIN pg_attribute ON (attrelid, attname) = (member, $2)
    WHERE $2 IS NULL OR attnum IS NOT NULL;
END $$;

-- Frees the names of the table's partitions, indexes, sequences and statistics.
CREATE FUNCTION _rowlift.hide_parts(regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _rowlift.hide(class, object) FROM _rowlift.family($1) member, LATERAL (
        SELECT 'pg_class'::regclass, member::oid WHERE member <> $1
        UNION SELECT 'pg_class', indexrelid FROM pg_index WHERE indrelid = member
        UNION SELECT 'pg_statistic_ext', oid FROM pg_statistic_ext WHERE stxrelid = member
        UNION SELECT classid, objid FROM pg_depend JOIN pg_sequence ON (classid, objid) = ('pg_class'::regclass, seqrelid)
              WHERE (refclassid, refobjid) = ('pg_class'::regclass, member) AND deptype IN ('a', 'i')) parts (class, object);
END $$;

-- The tables that inherit from it stay. So does the table, under another name, while the task's own objects use it.
CREATE FUNCTION _rowlift.discard_table(regclass) RETURNS void LANGUAGE plpgsql STRICT AS $$
DECLARE
    users text;
BEGIN
    EXECUTE coalesce((SELECT string_agg(format('ALTER TABLE %s NO INHERIT %s', inhrelid::regclass, $1), '; ')
                      FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = $1 AND NOT relispartition), '');
    PERFORM _rowlift.drop_views($1);
    IF _rowlift.try_to_drop('pg_class'::regclass, $1) THEN
        RETURN;
    END IF;
    SELECT string_agg(DISTINCT coalesce(pg_describe_object(c.tableoid, ev_class, 0), pg_describe_object(classid, objid, 0)), ', ') INTO users
    FROM _rowlift.family($1) member JOIN pg_class c ON c.oid = member
    JOIN pg_depend ON (refclassid, refobjid) IN (('pg_class'::regclass, member), ('pg_type'::regclass, reltype))
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
    LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
    WHERE deptype = 'n' AND (contype = 'f' OR classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass))
      AND NOT EXISTS (SELECT FROM _rowlift.own_objects WHERE object = coalesce(ev_class, objid));
    IF users IS NOT NULL THEN
        RAISE 'the table is needed by %, which this task did not make', users USING HINT = 'drop that on the target';
    END IF;
    PERFORM _rowlift.hide_parts($1), _rowlift.discard('pg_class'::regclass, $1);
END $$;

-- A table that is built anew would lack what the user has added to the old one.
CREATE FUNCTION _rowlift.expect_only(regclass, columns name[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    extra text := (SELECT string_agg(what, ', ') FROM (
        SELECT format('the column %I', attname) FROM pg_attribute
        WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attname <> ALL (columns)
        UNION ALL
        SELECT format('the trigger %I', tgname) FROM pg_trigger
        WHERE tgrelid = $1 AND NOT tgisinternal AND tgname !~ '^_?rowlift_') parts (what));
BEGIN
    IF extra IS NOT NULL THEN
        RAISE '% must be built anew, and would lose %, which this task did not make', $1, extra;
    END IF;
END $$;

CREATE FUNCTION _rowlift.relation(schema name, relation name) RETURNS regclass LANGUAGE sql AS
$$SELECT to_regclass(format('%I.%I', $1, $2))$$;

-- The table and its aside trade names, so that the plan's own statements reach the aside.
CREATE FUNCTION _rowlift.trade(schema name, relation name, aside name) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE IF EXISTS %1$I.%2$I RENAME TO %4$I; ALTER TABLE IF EXISTS %1$I.%3$I RENAME TO %2$I;'
                   'ALTER TABLE IF EXISTS %1$I.%4$I RENAME TO %3$I', schema, relation, aside, aside || '_turning');
END $$;

-- The views and functions that can't be made again are pointed at the new table, which also gets the old one's grants.
CREATE FUNCTION _rowlift.swap(schema name, relation name, aside name) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    former regclass := _rowlift.relation(schema, relation);
    statements text[];
    repair text;
BEGIN
    -- Tables that inherit from each other, or share views or types, can't be swapped side by side.
    PERFORM pg_advisory_xact_lock('_rowlift.objects'::regclass::oid::int, 0);
    IF _rowlift.relation(schema, aside) IS NULL THEN
        RETURN;
    END IF;
    PERFORM _rowlift.try_to_drop(class, object) FROM (
        SELECT DISTINCT class, object FROM pg_depend JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
        JOIN _rowlift.own_objects ON object = ev_class AND dependent
        WHERE (refclassid, refobjid) = ('pg_class'::regclass, former)) views;
    SELECT array_agg(DISTINCT statement) INTO statements FROM (
        SELECT format('CREATE OR REPLACE VIEW %s%s AS %s', ev_class::regclass,
                      ' WITH (' || array_to_string(reloptions, ', ') || ')', rtrim(pg_get_viewdef(ev_class), ';'))
        FROM pg_depend JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) JOIN pg_class v ON v.oid = ev_class
        WHERE (refclassid, refobjid) = ('pg_class'::regclass, former) AND relkind = 'v'
        UNION ALL
        SELECT pg_get_functiondef(objid) FROM pg_depend
        WHERE (classid, refclassid, refobjid) = ('pg_proc'::regclass, 'pg_class'::regclass, former)
          AND NOT EXISTS (SELECT FROM _rowlift.own_objects WHERE object = objid AND (dependent OR retired))
        UNION ALL
        SELECT format('GRANT %s ON %s TO %s%s', privilege_type, former, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM pg_class, aclexplode(relacl) WHERE oid = former AND grantee <> relowner) needed (statement);
    PERFORM _rowlift.trade(schema, relation, aside);
    BEGIN
        FOREACH repair IN ARRAY coalesce(statements, '{}') LOOP
            EXECUTE repair;
        END LOOP;
    EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
        RAISE 'what this task did not make can''t follow the new table: %: %', SQLERRM, repair
        USING HINT = 'drop it on the target; then run again to resume';
    END;
    PERFORM _rowlift.discard_table(former);
    PERFORM _rowlift.sweep();
END $$;

-- A partition must have its parent's CHECKs before it is attached.
CREATE FUNCTION _rowlift.pass_checks(parent regclass, child regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE coalesce((SELECT string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s', child, conname, pg_get_constraintdef(oid)), '; ')
                      FROM pg_constraint WHERE conrelid = parent AND contype = 'c'), '');
END $$;

-- Attaching a partition gives it its parent's indexes, under names of the server's choice.
CREATE FUNCTION _rowlift.name_index(parent regclass, child regclass, wanted name) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE coalesce((SELECT format('ALTER INDEX %s RENAME TO %I', c.oid::regclass, wanted)
                      FROM pg_index JOIN pg_inherits ON inhrelid = indexrelid JOIN pg_class c ON c.oid = indexrelid
                      WHERE indrelid = child AND inhparent = parent AND relname <> wanted), '');
END $$;

CREATE FUNCTION _rowlift.reset_storage(regclass, name) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT format('ALTER TABLE ONLY %s ALTER COLUMN %I SET STORAGE %s', $1, $2,
                           (ARRAY['PLAIN', 'EXTERNAL', 'MAIN', 'EXTENDED'])[strpos('pemx', typstorage::text)])
             FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE (attrelid, attname) = ($1, $2));
END $$;

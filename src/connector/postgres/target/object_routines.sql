-- The objects other than tables that each task has made. Only these are ever dropped, and never with CASCADE.
CREATE TABLE _rowlift.objects (
    task text NOT NULL DEFAULT current_setting('rowlift.task', true),
    address text, -- As the plan has it, such as "VIEW public.v"
    class oid NOT NULL, -- 0 for a role or a user mapping, whose catalogs are secret
    object oid NOT NULL,
    dependent boolean NOT NULL DEFAULT false, -- It is made again if it is missing.
    retired boolean NOT NULL DEFAULT false -- It goes once nothing uses it.
);
CREATE INDEX ON _rowlift.objects (object);
CREATE VIEW _rowlift.own_objects AS SELECT * FROM _rowlift.objects WHERE task = current_setting('rowlift.task', true);

-- Runs the statement if the task has made what is at the address, which it then forgets.
CREATE FUNCTION _rowlift.undo(text, statement text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _rowlift.own_objects WHERE address = $1;
    IF FOUND THEN
        EXECUTE statement;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist OR undefined_object THEN
    RETURN;
END $$;

CREATE FUNCTION _rowlift.is_at(address text, class oid, object oid) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    noise constant text := '["*]|pg_catalog\.|(?<=,) ';
    identity text := regexp_replace(' ' || (pg_identify_object(class, object, 0)).identity, noise, '', 'g');
BEGIN
    RETURN right(regexp_replace(address, noise, '', 'g'), length(identity)) = identity;
END $$;

-- `fresh`: this transaction has made it.
CREATE FUNCTION _rowlift.locate(address text, class oid, OUT object oid, OUT fresh boolean) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT oid, age(xmin) BETWEEN -1000000 AND 0 FROM %s '
                   'WHERE oid >= 16384 AND _rowlift.is_at($1, $2, oid) ORDER BY oid DESC LIMIT 1', class::regclass)
    INTO object, fresh USING address, class;
END $$;

CREATE FUNCTION _rowlift.note_made(text, oid, boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    made oid := 0;
    is_new boolean := true;
BEGIN
    IF $2 <> 0 THEN
        SELECT * INTO made, is_new FROM _rowlift.locate($1, $2);
    END IF;
    UPDATE _rowlift.own_objects SET retired = false WHERE (address, object) = ($1, made);
    IF NOT FOUND AND is_new THEN
        INSERT INTO _rowlift.objects (address, class, object, dependent) VALUES ($1, $2, made, $3);
    END IF;
END $$;

-- Its kind and its name, as DROP takes them. NULL if it is gone.
CREATE FUNCTION _rowlift.spell(class oid, object oid) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    present boolean;
BEGIN
    EXECUTE format('SELECT true FROM %s WHERE oid = $1', class::regclass) INTO present USING object;
    RETURN CASE WHEN present THEN (
        SELECT replace(replace(type, '-', ' '), 'statistics object', 'statistics') || ' ' ||
               CASE type WHEN 'aggregate' THEN regexp_replace(identity, '\(\)$', '(*)') ELSE identity END
        FROM pg_identify_object(class, object, 0)) END;
END $$;

-- Drops the task's views and the like that need the object, or one of its columns.
CREATE FUNCTION _rowlift.drop_dependents(oid, oid, int DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _rowlift.drop_object(class, object) FROM (
        WITH RECURSIVE parts (class, object) AS (
            SELECT $1, $2
            UNION
            SELECT classid, objid FROM parts JOIN pg_depend ON (refclassid, refobjid) = (class, object)
            WHERE deptype = 'i' AND $3 IS NULL)
        SELECT DISTINCT o.class, o.object
        FROM parts
        JOIN pg_depend d ON (refclassid, refobjid) = (parts.class, parts.object) AND refobjsubid = coalesce($3, refobjsubid)
        LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
        JOIN _rowlift.own_objects o ON o.object = coalesce(ev_class, objid) AND o.dependent
                                   AND o.class = CASE WHEN r.oid IS NULL THEN classid ELSE 'pg_class'::regclass END
        WHERE (o.class, o.object) <> ($1, $2)) users;
END $$;

CREATE FUNCTION _rowlift.drop_object(oid, oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM _rowlift.own_objects WHERE (class, object) = ($1, $2);
    PERFORM _rowlift.drop_dependents($1, $2);
    EXECUTE coalesce('DROP ' || _rowlift.spell($1, $2), '');
END $$;

CREATE FUNCTION _rowlift.try_to_drop(oid, oid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _rowlift.drop_object($1, $2);
    RETURN true;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RETURN false;
END $$;

-- Frees the object's name, where the server can rename it.
CREATE FUNCTION _rowlift.hide(class oid, object oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    spelling text := _rowlift.spell(class, object);
BEGIN
    IF spelling !~ '^(cast|extension|schema|operator(?! class | family )) ' AND strpos(spelling, '_rowlift_old_' || object) = 0 THEN
        EXECUTE format('ALTER %s RENAME TO _rowlift_old_%s', spelling, object);
    END IF;
END $$;

-- Drops the object now, or else once nothing uses it.
CREATE FUNCTION _rowlift.discard(oid, oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF $2 IS NULL OR _rowlift.try_to_drop($1, $2) THEN
        RETURN;
    END IF;
    PERFORM _rowlift.drop_dependents($1, $2), _rowlift.hide($1, $2);
    UPDATE _rowlift.own_objects SET retired = true WHERE (class, object) = ($1, $2);
    IF NOT FOUND THEN
        INSERT INTO _rowlift.objects (class, object, retired) VALUES ($1, $2, true);
    END IF;
END $$;

-- A view of the user's must not go on reading an outdated one, so it stops this.
CREATE FUNCTION _rowlift.retire(text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM CASE WHEN dependent THEN _rowlift.drop_object(class, object) ELSE _rowlift.discard(class, object) END
    FROM _rowlift.own_objects WHERE address = $1 AND NOT retired;
END $$;

CREATE FUNCTION _rowlift.sweep() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WHILE (SELECT bool_or(_rowlift.try_to_drop(class, object)) FROM _rowlift.own_objects WHERE retired) LOOP
    END LOOP;
END $$;

CREATE FUNCTION _rowlift.refuse_taken(taken text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF taken IS NOT NULL THEN
        RAISE '% exists already, and this task did not make it', taken;
    END IF;
END $$;

CREATE FUNCTION _rowlift.expect_no_object(address text, class oid) RETURNS void LANGUAGE sql AS
'SELECT _rowlift.refuse_taken(_rowlift.spell(class, object)) FROM _rowlift.locate(address, class)';

-- Relations and types share their names.
CREATE FUNCTION _rowlift.expect_free(VARIADIC names text[]) RETURNS void LANGUAGE sql AS $$
SELECT _rowlift.refuse_taken(string_agg(coalesce(
    _rowlift.spell('pg_class'::regclass, to_regclass(name)),
    (SELECT _rowlift.spell(tableoid, oid) FROM pg_type WHERE oid = to_regtype(name) AND typelem = 0)), ', '))
FROM unnest(names) name
$$;

-- A schema with one of everything, for PostgreSQL 15 and later. It needs the roles that the test makes.
CREATE SCHEMA "Sales Dept" AUTHORIZATION rich_owner;
COMMENT ON SCHEMA "Sales Dept" IS 'it''s 100% sales';
GRANT USAGE ON SCHEMA "Sales Dept" TO rich_reader;
CREATE SCHEMA empty;
CREATE EXTENSION btree_gist;
CREATE EXTENSION citext SCHEMA empty;
CREATE EXTENSION postgres_fdw;

CREATE COLLATION plain (provider = libc, locale = 'C');
CREATE TYPE mood AS ENUM ('sad', 'it''s ok', 'happy');
ALTER TYPE mood ADD VALUE 'meh' AFTER 'sad';
ALTER TYPE mood OWNER TO rich_owner;
REVOKE USAGE ON TYPE mood FROM PUBLIC;
CREATE FUNCTION is_even(int) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT $1 % 2 = 0';
CREATE DOMAIN even AS int DEFAULT 2 NOT NULL CONSTRAINT evenness CHECK (is_even(VALUE));
COMMENT ON CONSTRAINT evenness ON DOMAIN even IS 'no odd ones';
COMMENT ON DOMAIN even IS 'a domain';
CREATE DOMAIN code AS varchar(8) COLLATE plain;
CREATE TYPE address AS (street text COLLATE "C", number even, moods mood[]);
COMMENT ON COLUMN address.street IS 'a field';
CREATE TYPE span AS RANGE (subtype = float8, subtype_diff = float8mi, multirange_type_name = spans);
CREATE TYPE pair AS (a int, b text);

CREATE SEQUENCE tickets AS int START 100 INCREMENT -3 MINVALUE -50 MAXVALUE 100 CACHE 1 CYCLE;
COMMENT ON SEQUENCE tickets IS 'counts down';
GRANT USAGE ON SEQUENCE tickets TO rich_reader;
CREATE FUNCTION inner_fold(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower($1)';
CREATE FUNCTION fold(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN inner_fold($1); END';

CREATE TABLE customers (
    id int GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5) PRIMARY KEY WITH (fillfactor = 80),
    dropped int,
    name text NOT NULL COLLATE plain CHECK (name <> ''),
    folded text GENERATED ALWAYS AS (fold(name)) STORED,
    email empty.citext UNIQUE,
    mood mood DEFAULT 'happy',
    home address,
    level even,
    code code,
    ticket int DEFAULT nextval('tickets'),
    notes text COMPRESSION pglz DEFAULT upper('x'),
    joined timestamptz(3) DEFAULT now() CHECK (joined <= now() + interval '1 day'),
    weights span
) WITH (fillfactor = 90, autovacuum_enabled = false, toast.autovacuum_enabled = false);
ALTER TABLE customers DROP dropped, ALTER notes SET STORAGE EXTERNAL, ALTER name SET STATISTICS 250,
    ALTER name SET (n_distinct = -1), OWNER TO rich_owner;
COMMENT ON TABLE customers IS 'people';
COMMENT ON COLUMN customers.name IS E'two\nlines \\';
COMMENT ON CONSTRAINT customers_pkey ON customers IS 'the key';
COMMENT ON CONSTRAINT customers_name_check ON customers IS 'not empty';
CREATE INDEX customers_fold ON customers (fold(name) text_pattern_ops DESC NULLS LAST) INCLUDE (mood) WHERE id > 0;
ALTER INDEX customers_fold ALTER COLUMN 1 SET STATISTICS 50;
COMMENT ON INDEX customers_fold IS 'an index';
CREATE INDEX customers_hash ON customers USING hash (code);
CREATE UNIQUE INDEX customers_ticket ON customers (ticket) NULLS NOT DISTINCT;
ALTER TABLE customers CLUSTER ON customers_pkey;
CREATE STATISTICS customer_stats (ndistinct) ON mood, level FROM customers;
ALTER STATISTICS customer_stats SET STATISTICS 30;
COMMENT ON STATISTICS customer_stats IS 'statistics';
INSERT INTO customers (name, email, code) VALUES ('Ann', 'a@x', 'too long'), ('Bob', 'b@x', 'b');
ALTER DOMAIN code ADD CONSTRAINT short CHECK (length(VALUE) < 5) NOT VALID;
GRANT SELECT ON customers TO rich_reader WITH GRANT OPTION;
GRANT UPDATE (notes), INSERT (notes, name) ON customers TO rich_app;
SET ROLE rich_reader;
GRANT SELECT ON customers TO rich_app;
RESET ROLE;
ALTER TABLE customers ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON customers FOR SELECT TO rich_reader, rich_app USING (name = 'Ann');
CREATE POLICY sane ON customers AS RESTRICTIVE USING (true) WITH CHECK (is_even(level));
COMMENT ON POLICY own ON customers IS 'a policy';

CREATE TABLE "Sales Dept"."Or""ders" (
    id bigserial PRIMARY KEY,
    customer int REFERENCES customers ON UPDATE CASCADE ON DELETE SET NULL (customer) DEFERRABLE INITIALLY DEFERRED,
    place int NOT NULL UNIQUE DEFERRABLE,
    serial_number int NOT NULL,
    total numeric(10, 2),
    during tsrange,
    EXCLUDE USING gist (customer WITH =, during WITH &&) WHERE (total > 0)
);
CREATE UNIQUE INDEX by_serial ON "Sales Dept"."Or""ders" (serial_number);
ALTER TABLE "Sales Dept"."Or""ders" REPLICA IDENTITY USING INDEX by_serial, OWNER TO rich_owner;
INSERT INTO "Sales Dept"."Or""ders" VALUES (DEFAULT, 10, 1, 1, -5, NULL), (DEFAULT, 15, 2, 2, 7, NULL);
SET CONSTRAINTS ALL IMMEDIATE;
ALTER TABLE "Sales Dept"."Or""ders" ADD CONSTRAINT positive CHECK (total > 0) NOT VALID,
    ADD CONSTRAINT dangling FOREIGN KEY (place) REFERENCES customers MATCH FULL NOT VALID;
COMMENT ON CONSTRAINT dangling ON "Sales Dept"."Or""ders" IS 'a foreign key';

CREATE TABLE events (id serial, day date, region text, customer int REFERENCES customers, CHECK (id > 0),
                     PRIMARY KEY (id, day, region), UNIQUE (region, day, customer)) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-01') WITH (fillfactor = 50);
CREATE TABLE "Sales Dept".events_new PARTITION OF events FOR VALUES FROM ('2020-01-01') TO ('2030-01-01')
    PARTITION BY LIST (region);
CREATE TABLE events_north (region text NOT NULL, customer int, day date NOT NULL, id int NOT NULL,
                           CONSTRAINT events_id_check CHECK (id > 0), CONSTRAINT small CHECK (id < 1000));
ALTER TABLE "Sales Dept".events_new ATTACH PARTITION events_north FOR VALUES IN ('north', 'arctic');
CREATE TABLE events_elsewhere PARTITION OF "Sales Dept".events_new DEFAULT;
CREATE INDEX events_region ON events (lower(region));
CREATE INDEX only_north ON events_north (customer);
COMMENT ON TABLE events_north IS 'a partition';
GRANT SELECT ON events_north TO rich_reader;
INSERT INTO events (day, region, customer) VALUES ('2001-01-01', 'x', 10), ('2021-01-01', 'north', 15), ('2021-01-01', 'y', NULL);
CREATE TABLE hashed (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE hashed_user (id int REFERENCES hashed);
ALTER TABLE hashed_user REPLICA IDENTITY FULL;

CREATE TABLE vehicles (id serial PRIMARY KEY, wheels int DEFAULT 4 CHECK (wheels > 0), colour text DEFAULT 'red',
                       CONSTRAINT no_bikes CHECK (wheels <> 2) NO INHERIT);
CREATE TABLE bikes (gears int, PRIMARY KEY (id)) INHERITS (vehicles);
ALTER TABLE ONLY bikes ALTER wheels SET DEFAULT 2;
INSERT INTO vehicles DEFAULT VALUES;
INSERT INTO bikes (gears) VALUES (21);
CREATE TABLE typed OF pair;
CREATE TABLE nothing ();
CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY, who customers);
CREATE TABLE audit (what text);
ALTER TABLE audit REPLICA IDENTITY NOTHING;

CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public
    AS $$ BEGIN INSERT INTO audit VALUES (TG_TABLE_NAME); RETURN NEW; END $$;
ALTER FUNCTION note() OWNER TO rich_owner;
GRANT INSERT ON audit TO rich_owner;
CREATE TRIGGER noted AFTER INSERT ON customers FOR EACH ROW WHEN (NEW.id > 0) EXECUTE FUNCTION note();
COMMENT ON TRIGGER noted ON customers IS 'a trigger';
CREATE TRIGGER off BEFORE UPDATE OF name ON customers FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE customers DISABLE TRIGGER off, ENABLE ALWAYS TRIGGER noted;
CREATE CONSTRAINT TRIGGER later AFTER UPDATE ON vehicles DEFERRABLE FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER spread AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION note();
ALTER TABLE events_north DISABLE TRIGGER spread;
CREATE RULE keep AS ON DELETE TO vehicles DO INSTEAD NOTHING;
CREATE RULE idle AS ON UPDATE TO vehicles DO ALSO NOTIFY vehicles;
ALTER TABLE vehicles DISABLE RULE idle;
COMMENT ON RULE keep ON vehicles IS 'a rule';
CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER watch ON ddl_command_start WHEN TAG IN ('DROP VIEW') EXECUTE FUNCTION on_ddl();
ALTER EVENT TRIGGER watch ENABLE REPLICA;

CREATE VIEW z_named WITH (security_barrier) AS SELECT id, name FROM customers WHERE id > 0 WITH LOCAL CHECK OPTION;
ALTER VIEW z_named ALTER name SET DEFAULT 'nobody';
COMMENT ON COLUMN z_named.name IS 'a view''s column';
GRANT SELECT ON z_named TO PUBLIC;
CREATE FUNCTION named() RETURNS SETOF z_named LANGUAGE sql STABLE BEGIN ATOMIC SELECT * FROM z_named; END;
CREATE VIEW a_over_function (n) AS SELECT id FROM named();
CREATE VIEW grouped AS SELECT c.id, c.name, count(*) FROM customers c GROUP BY c.id;
CREATE TRIGGER instead INSTEAD OF INSERT ON grouped FOR EACH ROW EXECUTE FUNCTION note();
CREATE MATERIALIZED VIEW totals WITH (fillfactor = 70) AS SELECT region, fold(region), count(*) FROM events GROUP BY 1 WITH NO DATA;
CREATE UNIQUE INDEX totals_region ON totals (region);
CREATE MATERIALIZED VIEW wheel_counts AS SELECT wheels, count(*) FROM vehicles GROUP BY 1;
COMMENT ON MATERIALIZED VIEW wheel_counts IS 'filled';

CREATE PROCEDURE tidy(INOUT n int DEFAULT 1) LANGUAGE plpgsql AS 'BEGIN DELETE FROM audit; END';
REVOKE ALL ON PROCEDURE tidy FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE tidy TO rich_app;
CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric, INITCOND = '1', COMBINEFUNC = numeric_mul, PARALLEL = SAFE);
CREATE AGGREGATE tally(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '0', MSFUNC = int8inc, MINVFUNC = int8dec, MSTYPE = int8, MINITCOND = '0');
COMMENT ON AGGREGATE tally(*) IS 'an aggregate';
ALTER AGGREGATE tally(*) OWNER TO rich_owner;
CREATE AGGREGATE pick(float8 ORDER BY anyelement) (SFUNC = ordered_set_transition, STYPE = internal,
    FINALFUNC = percentile_disc_final, FINALFUNC_EXTRA, FINALFUNC_MODIFY = SHAREABLE);
CREATE FUNCTION same(pair, pair) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN ($1).a = ($2).a;
CREATE FUNCTION pair_hash(pair) RETURNS int LANGUAGE sql IMMUTABLE RETURN ($1).a;
CREATE OPERATOR === (FUNCTION = same, LEFTARG = pair, RIGHTARG = pair, COMMUTATOR = ===, RESTRICT = eqsel, HASHES);
COMMENT ON OPERATOR === (pair, pair) IS 'an operator';
CREATE OPERATOR CLASS pair_ops FOR TYPE pair USING hash AS OPERATOR 1 ===, FUNCTION 1 pair_hash(pair);
CREATE CAST (pair AS int) WITH FUNCTION pair_hash AS ASSIGNMENT;
COMMENT ON CAST (pair AS int) IS 'a cast';
CREATE TEXT SEARCH DICTIONARY words (TEMPLATE = simple, stopwords = english);
CREATE TEXT SEARCH CONFIGURATION search (PARSER = default);
ALTER TEXT SEARCH CONFIGURATION search ADD MAPPING FOR word, asciiword WITH words, simple;
CREATE INDEX customers_search ON customers USING gin (to_tsvector('search', name));

CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'far', fetch_size '10');
GRANT USAGE ON FOREIGN SERVER far TO rich_app;
CREATE USER MAPPING FOR rich_app SERVER far OPTIONS ("user" 'guest');
CREATE FOREIGN TABLE remote (id int OPTIONS (column_name 'key') NOT NULL DEFAULT 1 CHECK (id > 0), body text)
    SERVER far OPTIONS (table_name 'there');
COMMENT ON FOREIGN TABLE remote IS 'a foreign table';
ALTER FOREIGN TABLE remote OWNER TO rich_owner;

ALTER DEFAULT PRIVILEGES FOR ROLE rich_owner IN SCHEMA "Sales Dept" GRANT SELECT ON TABLES TO rich_reader;
ALTER DEFAULT PRIVILEGES FOR ROLE rich_owner REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

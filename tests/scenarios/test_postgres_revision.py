"""After any DDL, a PostgreSQL target is what a fresh migration of the final schema would be."""

import re

import pytest

from tests.scenarios.test_postgres_schema import RICH, ROLES, dump
from tests.support.pairs import pairs
from tests.support.postgres import rows


def read_again(task):
    return set(re.findall(r"\.(\w+) is read again", task.runner.stderr))


def follow(task, *rounds):
    """Each round is statements that the task follows before the next one begins."""
    for statements in rounds:
        task.source.execute(*statements.split(";;"))
        task.wait()


@pytest.fixture
def assert_as_if_fresh(source, target, task, new_task, new_database):
    def compare():
        task.cutover()
        task.runner.finish()
        task.call("release", "--reopen-source")
        fresh = new_database(target.engine, "target")
        new_task(source, fresh).copy()
        fresh.execute("DROP SCHEMA IF EXISTS _rowlift CASCADE")
        assert dump(target) == dump(fresh)
        for table in fresh.column(
            "SELECT oid::regclass::text FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'v')"
        ):
            assert rows(target, table) == rows(fresh, table), table

    return compare


@pairs(
    "postgres-postgres", "postgres18-postgres18", "postgres-postgres18", asan=["postgres-postgres"]
)
def test_everyday_ddl_from_postgres_copies_nothing(source, target, task, assert_as_if_fresh):
    source.execute("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE t (id serial PRIMARY KEY, a int NOT NULL DEFAULT 1 CHECK (a > 0), b varchar(5),
                        c int UNIQUE, d text, m mood, twice int GENERATED ALWAYS AS (c * 2) STORED)
            WITH (fillfactor = 70);
        CREATE INDEX by_b ON t (b); CREATE INDEX by_lower ON t (lower(b));
        CREATE INDEX by_d ON t (d);
        ALTER TABLE t ALTER b SET STORAGE MAIN; COMMENT ON COLUMN t.a IS 'old';
        INSERT INTO t (a, b, c, d, m) VALUES (1, 'x', 1, 'one', 'sad'), (2, 'y', 2, 'two', 'glad');
        CREATE VIEW v AS SELECT id, a FROM t; CREATE VIEW over_v AS TABLE v;
        CREATE TABLE u (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int);
        INSERT INTO u (n) VALUES (5);
        CREATE TABLE p (id int PRIMARY KEY, n int CHECK (n > 0)) PARTITION BY RANGE (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10); CREATE INDEX ON p (n);
        INSERT INTO p VALUES (1, 1)""")
    task.stream()
    files = "SELECT pg_relation_filenode('by_b'), pg_relation_filenode('p1_n_idx')"
    indexes = target.query(files)
    follow(
        task,
        """ALTER TABLE t ADD e text NOT NULL DEFAULT 'it''s', ADD raw bytea DEFAULT '\\x00ff';;
        ALTER TABLE t ALTER e SET DEFAULT 'later', DROP d, ALTER b TYPE varchar(9);;
        ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';;
        ALTER TABLE t RENAME a TO amount; ALTER TABLE t RESET (fillfactor);
        ALTER TABLE t ALTER b SET STORAGE EXTENDED; COMMENT ON COLUMN t.amount IS NULL;
        ALTER TABLE p ADD note text NOT NULL DEFAULT 'n';
        CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20);
        ALTER INDEX p2_n_idx RENAME TO chosen;;
        INSERT INTO t (m) VALUES ('calm'); INSERT INTO p VALUES (11, 2)""",
        """CREATE SCHEMA other; ALTER TABLE t RENAME TO w; ALTER TABLE u RENAME TO t;
        ALTER TABLE w RENAME TO u; ALTER TABLE t SET SCHEMA other;
        ALTER TABLE u ALTER amount DROP NOT NULL, ALTER m SET NOT NULL, DROP CONSTRAINT t_a_check,
            ADD CONSTRAINT small CHECK (c < 9), DROP CONSTRAINT t_c_key;
        ALTER INDEX by_lower RENAME TO folded; CREATE UNIQUE INDEX one ON other.t (n);
        COMMENT ON TABLE u IS 'new'; ALTER TABLE u ENABLE ROW LEVEL SECURITY;
        CREATE POLICY everyone ON u USING (amount > 0);
        ALTER TABLE p1 RENAME TO first; ALTER TABLE p RENAME n TO m; CREATE INDEX ON p (note);;
        INSERT INTO other.t (n) VALUES (6); UPDATE u SET amount = NULL WHERE id = 1""",
    )
    assert target.query(files) == indexes
    assert_as_if_fresh()
    assert read_again(task) == set()


@pairs("mariadb-postgres", "mysql-postgres18", asan=["mariadb-postgres"])
def test_everyday_ddl_from_mysql_copies_nothing(source, target, task, assert_as_if_fresh):
    source.execute(
        """CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY,
            a int NOT NULL DEFAULT 1 COMMENT 'old',
            b varchar(5), c int, d int, m enum('sad', 'glad') DEFAULT 'sad', gone enum('x'),
            s set('p'), KEY by_b (b), UNIQUE KEY one (c), KEY by_d (d),
                CONSTRAINT pos CHECK (c > 0))""",
        "INSERT INTO t (a, b, c, d, gone, s) VALUES (1, 'x', 1, 1, 'x', 'p'), "
        "(2, 'y', 2, 2, 'x', '')",
        "CREATE TABLE u (id int AUTO_INCREMENT PRIMARY KEY, b varchar(5), m enum('u'))",
        "INSERT INTO u VALUES (7, 'u', 'u')",
        "CREATE VIEW v AS SELECT id, b FROM t",
        "CREATE TABLE p (id int PRIMARY KEY, n int, KEY by_n (n)) "
        "PARTITION BY RANGE (id) (PARTITION p1 VALUES LESS THAN (10))",
        "INSERT INTO p VALUES (1, 1)",
    )
    task.stream()
    follow(
        task,
        """ALTER TABLE t ADD e varchar(9) NOT NULL DEFAULT 'it''s', ADD k enum('k',
            'l') DEFAULT 'l';;
        ALTER TABLE t ALTER e SET DEFAULT 'later', DROP d, DROP gone, MODIFY b varchar(9);;
        ALTER TABLE t CHANGE a amount bigint NULL, MODIFY m enum('sad', 'glad',
            'calm') DEFAULT 'calm';;
        ALTER TABLE p ADD PARTITION (PARTITION p2 VALUES LESS THAN (20));;
        ALTER TABLE p RENAME COLUMN n TO m;; INSERT INTO p VALUES (11, 2);;
        INSERT INTO t (c) VALUES (3)""",
    )
    index = target.value("SELECT pg_relation_filenode('by_b')")
    follow(
        task,
        """RENAME TABLE t TO w, u TO t, w TO u;;
        ALTER TABLE u RENAME COLUMN m TO mood, RENAME INDEX by_b TO renamed, DROP INDEX one,
            COMMENT 'new';;
        ALTER TABLE t ADD UNIQUE KEY one (b), MODIFY id bigint AUTO_INCREMENT;;
        INSERT INTO t (b) VALUES ('v');; UPDATE u SET mood = 'calm'""",
    )
    assert target.value("SELECT pg_relation_filenode('renamed')") == index
    assert_as_if_fresh()
    assert read_again(task) == set()


@pairs("mariadb-postgres", "mariadb-postgres18")
def test_tables_from_mysql_are_built_anew(source, target, task, assert_as_if_fresh):
    source.execute(
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, m enum('a', 'b') NOT NULL, "
        "KEY by_m (m))",
        "CREATE TABLE p (id int PRIMARY KEY, n int, "
        "KEY by_n (n)) PARTITION BY HASH (id) PARTITIONS 2",
        "CREATE TABLE gone (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, m enum('a'))",
        "INSERT INTO t VALUES (1, 'b')",
        "INSERT INTO p VALUES (1, 1), (2, 2)",
        "CREATE VIEW v AS SELECT id FROM t",
        "CREATE SEQUENCE counter",
    )
    task.stream()
    follow(
        task,
        """ALTER TABLE t ADD first int DEFAULT 3 FIRST, MODIFY m enum('b', 'a') NOT NULL;;
        ALTER TABLE p ADD k int AFTER id, RENAME TO q;; DROP TABLE gone;;
        CREATE TABLE p (id int PRIMARY KEY, m enum('new'));; INSERT INTO p VALUES (1, 'new');;
        ALTER SEQUENCE counter INCREMENT BY 5""",
    )
    assert_as_if_fresh()
    assert {"t", "q"} <= read_again(task)


@pairs("postgres-postgres", "postgres18-postgres18", asan=["postgres-postgres"])
def test_objects_change_and_tables_are_built_anew(source, target, task, assert_as_if_fresh):
    source.execute("""
        CREATE SCHEMA old; CREATE TYPE old.mood AS ENUM ('sad'); CREATE EXTENSION citext;
        CREATE DOMAIN size AS int CHECK (VALUE > 0); CREATE TYPE pair AS (a int);
        CREATE FUNCTION half(int) RETURNS int IMMUTABLE RETURN $1 / 2; CREATE SEQUENCE free;
        CREATE FUNCTION turns() RETURNS int RETURN 1;
        CREATE TABLE calm (id int PRIMARY KEY DEFAULT nextval('free'), n int);
        CREATE INDEX ON calm (half(n)); INSERT INTO calm (n) VALUES (4);
        CREATE TABLE t (id serial PRIMARY KEY, s size, p pair, n text);
        CREATE STATISTICS both_ ON id, n FROM t; INSERT INTO t (s, p, n) VALUES (1, ROW(1), '5');
        CREATE TABLE gone (id int PRIMARY KEY, m old.mood, c citext);
        CREATE TABLE parent (id int PRIMARY KEY, n text CHECK (n <> ''));
        CREATE TABLE child (extra int, PRIMARY KEY (id)) INHERITS (parent);
        INSERT INTO parent VALUES (1, '1'); INSERT INTO child VALUES (2, '2', 2);
        CREATE TABLE p (id int PRIMARY KEY, n text) PARTITION BY LIST (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); INSERT INTO p VALUES (1, '7');
        CREATE VIEW ids AS SELECT id FROM t UNION ALL SELECT id FROM p1;
        CREATE VIEW changing AS SELECT 1 AS one FROM calm;
        CREATE FUNCTION all_t() RETURNS SETOF t BEGIN ATOMIC TABLE t; END;
        CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM calm;
        CREATE POLICY few ON calm USING (n < 9); CREATE POLICY mine ON t USING (id > 0)""")
    task.stream()
    file = "SELECT pg_relation_filenode('total')"
    filled = target.value(file)
    follow(
        task,
        """DROP TABLE gone; DROP SCHEMA old CASCADE; DROP EXTENSION citext; CREATE EXTENSION hstore;
        ALTER DOMAIN size ADD CONSTRAINT small CHECK (VALUE < 9);
        ALTER TYPE pair ADD ATTRIBUTE b int;
        CREATE OR REPLACE FUNCTION half(int) RETURNS int IMMUTABLE RETURN $1 >> 1;
        COMMENT ON FUNCTION half IS 'quick'; ALTER SEQUENCE free START 5 MINVALUE 1 MAXVALUE 99;
        DROP FUNCTION turns; CREATE FUNCTION turns() RETURNS text RETURN 'a';
        CREATE OR REPLACE VIEW changing AS SELECT 1 AS one, n FROM calm;
        ALTER POLICY few ON calm USING (n < 5); ALTER TABLE p ALTER n TYPE int USING n::int + 1;
        ALTER TABLE parent ADD late int DEFAULT 3;
        CREATE TABLE fresh (id serial PRIMARY KEY, h hstore);
        INSERT INTO fresh (h) VALUES ('a=>1')""",
        """ALTER TABLE child ALTER extra TYPE text USING extra || 'x';
        CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (parent); INSERT INTO heir VALUES (3, '3')""",
    )
    assert target.value(file) == filled
    assert_as_if_fresh()
    assert "calm" not in read_again(task)


@pytest.mark.slow
@pairs("postgres-postgres", "postgres18-postgres18")
def test_every_kind_of_object_comes_and_goes(source, target, task, assert_as_if_fresh):
    source.execute(*ROLES, "CREATE TABLE first (id int PRIMARY KEY)")
    task.stream()
    everything = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|_rowlift|information)'"
    follow(task, RICH)
    assert len(target.tables()) > 5
    for schema in source.column(everything):
        source.execute(f"DROP SCHEMA {source.quote(schema)} CASCADE")
    follow(task, "CREATE SCHEMA public; CREATE TABLE last (id int PRIMARY KEY)")
    assert_as_if_fresh()


def test_rows_that_break_an_alteration_have_the_table_built_anew(
    source, target, task, assert_as_if_fresh
):
    source.execute("""
        CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (NULL);
        CREATE TABLE u (id serial PRIMARY KEY, n int); INSERT INTO u (n) VALUES (1), (1)""")
    task.catch_up()
    source.execute(
        "UPDATE t SET n = 1; UPDATE u SET n = id",
        "ALTER TABLE t ALTER n SET NOT NULL; ALTER TABLE u RENAME TO w; "
        "ALTER TABLE w ADD UNIQUE (n)",
    )
    task.stream()
    assert_as_if_fresh()
    assert read_again(task) == {"t", "w"}


def test_roles_follow_and_the_targets_own_stay(source, target, task):
    source.execute("""
        CREATE ROLE team; CREATE ROLE ann LOGIN IN ROLE team; CREATE ROLE bob IN ROLE team;
        CREATE ROLE old_hand IN ROLE team; ALTER ROLE ann SET work_mem = '5MB';
        CREATE TABLE t (id int PRIMARY KEY); GRANT SELECT ON t TO team""")
    target.execute("CREATE ROLE old_hand")
    task.stream()
    source.execute(
        "DROP ROLE bob, old_hand; ALTER ROLE ann CONNECTION LIMIT 3; CREATE ROLE cy IN ROLE team"
    )
    task.cutover()
    assert target.query(
        "SELECT rolname, rolconnlimit, rolconfig, pg_has_role(oid, 'team', 'USAGE') FROM pg_roles "
        "WHERE rolname IN ('ann', 'bob', 'cy', 'old_hand') ORDER BY 1"
    ) == [("ann", 3, ["work_mem=5MB"], True), ("cy", -1, None, True), ("old_hand", -1, None, False)]


@pytest.mark.parametrize(
    ("own", "ddl", "cure"),
    [
        ("CREATE TABLE mine (a int)", "CREATE VIEW mine AS TABLE t", "DROP TABLE mine"),
        ("CREATE TABLE mine (a int)", "CREATE TABLE mine (id int PRIMARY KEY)", "DROP TABLE mine"),
        ("CREATE SEQUENCE mine", "CREATE INDEX mine ON t (n)", "DROP SEQUENCE mine"),
        ("ALTER TABLE t ADD mine int", "ALTER TABLE t ADD mine int", "ALTER TABLE t DROP mine"),
        ("CREATE VIEW mine AS TABLE t", "DROP TABLE t", "DROP VIEW mine"),
        (
            "ALTER TABLE t ADD mine int",
            "ALTER TABLE t ALTER n TYPE text USING n || 'x'",
            "ALTER TABLE t DROP mine",
        ),
    ],
    ids=["view", "table", "index", "column", "drop", "rebuild"],
)
def test_what_is_the_users_own_stops_the_task(source, target, task, own, ddl, cure):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
    task.catch_up()
    target.execute(own)
    source.execute(ddl)
    assert re.search(r"error: .*mine", task.catch_up(expect=3).stderr)
    target.execute(cure)
    task.catch_up()
    assert target.tables() == source.tables()


def test_readers_keep_their_views_and_are_named_when_they_hold_a_table(source, target, task):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
    task.stream()
    target.execute("CREATE VIEW mine WITH (security_barrier) AS SELECT id FROM t")
    target.execute("GRANT SELECT ON t TO PUBLIC")
    with target.connect() as reader:
        reader.execute("BEGIN; TABLE t")
        source.execute("ALTER TABLE t ALTER n TYPE text USING n || 'x'; INSERT INTO t VALUES (2)")
        message = f"process {reader.value('SELECT pg_backend_pid()')} of"
        task.until(lambda: message in task.runner.stderr, "the reader to be named")
        assert target.query("TABLE t") == [(1, 1)]
    task.wait()
    assert target.column("TABLE mine ORDER BY 1") == [1, 2]
    assert target.value("SELECT has_table_privilege('public', 't', 'SELECT')")
    assert target.value("SELECT reloptions FROM pg_class WHERE relname = 'mine'") == [
        "security_barrier=true"
    ]


def test_a_table_is_revised_again_while_it_is_built_aside(source, target, task, assert_as_if_fresh):
    source.execute("CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (1)")
    task.stream()
    target.execute("CREATE VIEW mine AS SELECT n FROM t")
    source.execute("ALTER TABLE t ALTER n TYPE text USING n || 'x'")
    assert "mine" in task.runner.finish(3).stderr
    assert target.query("TABLE t") == [(1, 1)]
    source.execute("ALTER TABLE t RENAME TO u; ALTER TABLE u ADD more serial UNIQUE")
    target.execute("DROP VIEW mine")
    task.stream()
    assert_as_if_fresh()


@pytest.mark.slow
@pairs("postgres-postgres", "postgres18-postgres18", "postgres-postgres18")
def test_rarer_ddl_from_postgres(source, target, task, assert_as_if_fresh):
    source.execute("""
        CREATE TABLE "T 1" (id int PRIMARY KEY, "select" serial, b int NOT NULL, c text,
            r int4range,
                            EXCLUDE USING gist (r WITH &&), UNIQUE (b) DEFERRABLE);
        INSERT INTO "T 1" (id, b, c) VALUES (1, 1, 'c'); CREATE STATISTICS st ON b, c FROM "T 1";
        CREATE VIEW grouped AS SELECT id, b FROM "T 1" GROUP BY id;
        CREATE TABLE p (id int GENERATED BY DEFAULT AS IDENTITY, k int, n int NOT NULL DEFAULT 1,
                        PRIMARY KEY (id, k), CHECK (n > 0)) PARTITION BY LIST (k);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE INDEX ON p (n);
        INSERT INTO p (k) VALUES (1); CREATE TABLE keyless (a int, b text);
        CREATE TABLE ref (id int PRIMARY KEY REFERENCES "T 1");
        CREATE TABLE holder (id int PRIMARY KEY, k keyless);
        CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE moody (id int PRIMARY KEY, m mood[]);
        INSERT INTO moody VALUES (1, '{a}')""")
    task.stream()
    follow(
        task,
        """ALTER TABLE "T 1" DROP "select"; ALTER TABLE "T 1" ADD "select" int;
        ALTER TABLE "T 1" RENAME b TO x; ALTER TABLE "T 1" RENAME c TO b;
        ALTER TABLE "T 1" RENAME x TO c; ALTER TABLE "T 1" ALTER b TYPE text COLLATE "C";
        CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2) PARTITION BY HASH (id);
        CREATE TABLE p20 PARTITION OF p2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO p (k) VALUES (2); ALTER TABLE p RENAME n TO m; CREATE INDEX ON p (k, m);
        ALTER TABLE keyless ADD c int; ALTER TYPE mood RENAME VALUE 'a' TO 'z'""",
        """ALTER TABLE p RENAME TO q; DROP INDEX p_n_idx; ALTER TABLE q ALTER m DROP NOT NULL;
        ALTER TABLE q ALTER id SET INCREMENT BY 2; ALTER TABLE q ADD z int NOT NULL DEFAULT 4;
        CREATE UNIQUE INDEX other ON "T 1" (c);
        ALTER TABLE "T 1" REPLICA IDENTITY USING INDEX other;
        ALTER TABLE "T 1" CLUSTER ON other; COMMENT ON INDEX "T 1_pkey" IS 'the key';
        ALTER TABLE "T 1" ALTER b SET STATISTICS 5, ALTER b SET (n_distinct = 3);
        ALTER TYPE mood RENAME TO feeling; ALTER TABLE keyless RENAME TO bag""",
        """ALTER TABLE q ALTER m SET NOT NULL; ALTER TABLE q DETACH PARTITION p1;
        ALTER INDEX other RENAME TO another; ALTER TABLE "T 1" RENAME TO t;
        CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s; ALTER TYPE feeling SET SCHEMA s""",
        "ALTER SCHEMA s RENAME TO s2",
    )
    assert_as_if_fresh()


def test_an_ordinary_user_follows_ddl_into_another_default_schema(source, target, new_task):
    target.execute(
        "CREATE ROLE lodger LOGIN PASSWORD 'lodger'; CREATE SCHEMA lodger AUTHORIZATION lodger",
        f"GRANT CREATE ON DATABASE {target.quote(target.name)} TO lodger",
    )
    source.execute("""
        CREATE TYPE mood AS ENUM ('a'); CREATE FUNCTION one() RETURNS int RETURN 1;
        CREATE TABLE t (id serial PRIMARY KEY, m mood, n int DEFAULT one()); CREATE INDEX ON t (m);
        INSERT INTO t (m) VALUES ('a'); CREATE VIEW v AS SELECT n FROM t""")
    task = new_task(source, target.url_for("lodger", "lodger"))
    task.stream()
    follow(
        task,
        """ALTER TYPE mood ADD VALUE 'b';; ALTER TABLE t RENAME TO u;
        ALTER TABLE u ADD k mood DEFAULT 'b';
        CREATE OR REPLACE FUNCTION one() RETURNS int RETURN 2; DROP INDEX t_m_idx""",
    )
    assert read_again(task) == set()
    follow(task, "ALTER TABLE u ALTER m TYPE text USING m || 'x'; DROP TYPE mood CASCADE")
    task.until(lambda: target.value("SELECT to_regclass('lodger.v') IS NOT NULL"))
    assert target.query("SELECT *, lodger.one() FROM lodger.u") == [(1, "ax", 1, 2)]
    assert not target.column("SELECT typname FROM pg_type WHERE typtype = 'e'")

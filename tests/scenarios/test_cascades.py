"""A cascade that the log omits reaches the rows that the source's collation takes as equal."""

import random

import pytest

from tests.support.pairs import pairs


def create_family(source, collation, action="CASCADE"):
    text = f"varchar(20) COLLATE {collation}"
    source.execute(
        f"CREATE TABLE parent (code {text} PRIMARY KEY)",
        f"""CREATE TABLE child (id int PRIMARY KEY, code {text}, FOREIGN KEY (code)
            REFERENCES parent (code) ON DELETE {action} ON UPDATE {action})""",
    )


def children(database):
    return database.query("SELECT id, code FROM child ORDER BY id")


def assert_in_step(source, target, task):
    task.wait()
    assert children(target) == children(source)


@pairs("mariadb-postgres", "mysql-postgres18", "mariadb-mariadb", asan=["mariadb-postgres"])
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_reaches_children_in_another_spelling(source, target, task, action):
    create_family(source, "utf8mb4_general_ci", action)
    source.execute(
        "INSERT INTO parent VALUES ('abc'), ('café'), ('kept'), ('later')",
        """INSERT INTO child VALUES (1, 'abc'), (2, 'ABC'), (3, 'abc  '), (4, 'CAFE'),
           (5, 'KEPT'), (6, NULL)""",
    )
    task.stream()
    source.execute("DELETE FROM parent WHERE code = 'abc'")
    assert_in_step(source, target, task)
    source.execute(
        "BEGIN",
        "INSERT INTO child VALUES (7, 'Later')",
        "UPDATE child SET code = 'LATER' WHERE id = 6",
        "UPDATE parent SET code = 'bar' WHERE code = 'café'",
        "DELETE FROM parent WHERE code = 'later'",
        "INSERT INTO parent VALUES ('LATER')",
        "COMMIT",
    )
    assert_in_step(source, target, task)
    codes = {code for _, code in children(target) if code}
    assert codes == ({"bar", "KEPT"} if action == "CASCADE" else {"KEPT"})


@pairs("mariadb-postgres", "mysql-postgres18")
@pytest.mark.parametrize(
    "collation",
    ["utf8mb4_bin", "latin1_swedish_ci", "utf8mb4_unicode_ci", "modern_ai_ci", "modern_as_cs"],
)
def test_random_spellings_follow_the_collation(source, target, task, collation):
    modern = "utf8mb4_0900" if source.engine == "mysql" else "utf8mb4_uca1400"
    create_family(source, collation.replace("modern", modern))
    letters = "aAeE_ " + "éÉåÅñÿяЯ中" * collation.endswith(("ai_ci", "unicode_ci", "bin"))
    chance = random.Random(1)

    def add_rows(first_id):
        words = ["".join(chance.choices(letters, k=chance.randint(0, 3))) for _ in range(300)]
        rows = [(first_id + at, word) for at, word in enumerate(words)]
        source.query("INSERT IGNORE INTO parent VALUES " + ",".join(["(%s)"] * 100), *words[:100])
        source.query("INSERT IGNORE INTO child VALUES " + ",".join(["%s"] * 300), *rows)

    add_rows(0)
    task.stream()
    for first_id in (1000, 2000):
        source.execute("DELETE FROM parent WHERE CRC32(code) % 2 = 0")
        add_rows(first_id)
    source.execute("UPDATE parent SET code = CONCAT(code, 'x') WHERE CRC32(code) % 3 = 0")
    assert_in_step(source, target, task)
    assert children(target)


@pairs("mariadb-postgres")
def test_reads_again_where_only_the_source_can_tell(source, target, task):
    create_family(source, "utf8mb4_unicode_ci")
    source.execute(
        "INSERT INTO parent VALUES ('straße'), ('weg')",
        "INSERT INTO child VALUES (1, 'STRASSE'), (2, 'weg')",
    )
    task.catch_up()
    source.execute("DELETE FROM parent WHERE code = 'weg'")
    task.catch_up()
    source.execute("DELETE FROM parent")
    assert "child: row id=1 matches no parent exactly" in task.catch_up().stderr
    assert children(target) == []


@pairs("mysql-mariadb")
def test_misses_no_child_whose_key_became_binary(source, target, task):
    create_family(source, "utf8mb4_de_pb_0900_ai_ci")
    source.execute(
        "INSERT INTO parent VALUES ('a'), ('b')", "INSERT INTO child VALUES (1, 'a'), (2, 'b')"
    )
    task.catch_up()
    source.execute("DELETE FROM parent WHERE code = 'a'")
    task.catch_up()
    assert children(target) == [(2, "b")]
    source.execute("INSERT INTO child VALUES (3, 'B')", "DELETE FROM parent")
    assert "row id=3 matches no parent exactly" in task.catch_up().stderr
    assert children(target) == []


@pairs("mariadb-postgres")
def test_check_warns_of_references_that_will_heed_case(source, target, task):
    create_family(source, "utf8mb4_general_ci")
    assert "'A' no longer refers to 'a' in parent" in task.call("check").stdout


@pairs("mariadb-postgres", "mariadb-mariadb")
@pytest.mark.parametrize(
    ("parent_type", "child_type", "rows"),
    [
        ("varchar(5)", "varchar(5)", "(1, 'a'), (2, 'A'), (3, 'b')"),
        ("enum('a', 'b')", "enum('b', 'c')", "(1, 1), (2, 1), (3, 2)"),
    ],
    ids=["equal-parents", "other-labels"],
)
def test_follows_keys_that_only_innodb_allows(source, target, task, parent_type, child_type, rows):
    source.execute(
        f"CREATE TABLE parent (id int PRIMARY KEY, code {parent_type}, KEY (code))",
        f"""CREATE TABLE child (id int PRIMARY KEY, code {child_type},
            FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE)""",
        f"INSERT INTO parent VALUES {rows}",
        f"INSERT INTO child VALUES {rows}",
    )
    task.stream()
    source.execute("DELETE FROM parent WHERE id = 1")
    assert_in_step(source, target, task)
    assert target.column("SELECT id FROM child") == [3]


@pairs("mariadb-postgres")
def test_reads_again_for_a_generated_value_that_nobody_gives(source, target, task):
    source.execute(
        "CREATE TABLE parent (id int PRIMARY KEY)",
        """CREATE TABLE child (id int PRIMARY KEY, p int, code text AS (soundex(p)) VIRTUAL,
           FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL)""",
        "INSERT INTO parent VALUES (1)",
        "INSERT INTO child (id, p) VALUES (1, 1)",
    )
    task.catch_up()
    source.execute("DELETE FROM parent")
    assert 'row id=1: a cascade changed the generated column "code"' in task.catch_up().stderr
    assert children(target) == [(1, None)]

#include "sql/parser.h"
#include "sql/translate.h"

#include <string.h>

typedef struct {
    const char *name;
    Type type;
    const char *on_postgres, *on_mysql;
} Sample;

static const Sample samples[] = {
    {"n", {TYPE_INTEGER, 32}, "integer", "int"},
    {"p", {TYPE_DECIMAL, .precision = 8, .scale = 2}, "numeric(8,2)", "decimal(8,2)"},
    {"s", {TYPE_TEXT}, "text", "longtext"},
    {"d", {TYPE_DATE}, "date", "date"},
    {"z", {TYPE_INSTANT}, "timestamp with time zone", "datetime(6)"},
    {"j", {TYPE_JSON}, "jsonb", "longtext"},
    {"e", {TYPE_ENUM}, "public.t_e", "enum('a')"},
};
enum { N, P, S, D, Z };

typedef struct {
    Translation translation;
    Table *table;
    Object *view;
} Fixture;

/* The table app.t, which becomes shop.T. */
static Fixture fixture_new(Dialect to) {
    Catalog *catalog = catalog_new();
    catalog->engine = g_strdup(to == DIALECT_MYSQL ? "postgres" : "mysql");
    catalog->default_schema = g_strdup("app");
    Table *table = catalog_add_table(catalog, "app", "t");
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        Column *column = columns_add(table->columns, samples[i].name);
        GPtrArray *labels = column->type.labels;
        column->type = samples[i].type;
        column->type.labels = labels;
        column->nullable = true;
    }
    const Table *target = table_add_target(table, "shop", "T");
    EACH (Column, column, target->columns)
        column->native_type =
            g_strdup(to == DIALECT_MYSQL ? samples[column_at].on_mysql : samples[column_at].on_postgres);
    return (Fixture){
        {catalog, to, "mariadb", 101100, "shop"}, table, catalog_add_object(catalog, "view", "app", "v")};
}

static void fixture_clear(Fixture *fixture) {
    catalog_free(fixture->translation.catalog);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static void replace(char **text, const char *with) {
    g_free(*text);
    *text = g_strdup(with);
}

/* A query if it begins with SELECT or WITH, and else a condition. A refusal comes as "! reason". */
static char *translate(Fixture *fixture, const char *sql) {
    g_autoptr(GError) error = NULL;
    replace(&fixture->view->query, sql);
    char *result = g_ascii_strncasecmp(sql, "SELECT", 6) == 0 || g_str_has_prefix(sql, "WITH")
                       ? translate_query(&fixture->translation, fixture->view, &error)
                       : translate_condition(&fixture->translation, fixture->table, sql, &error);
    g_assert_true(!result != !error);
    return result ? result : g_strconcat("! ", error->message, NULL);
}

static void expect(Dialect to, const char *sql, const char *expected) {
    g_auto(Fixture) fixture = fixture_new(to);
    g_autofree char *found = translate(&fixture, sql);
    g_assert_cmpstr(found, ==, expected);
}

static void expect_refusal(Dialect to, const char *sql, const char *reason) {
    g_auto(Fixture) fixture = fixture_new(to);
    g_autofree char *found = translate(&fixture, sql);
    if (*found != '!' || !strstr(found, reason))
        g_assert_cmpstr(found, ==, reason);
}

static void expect_default(Dialect to, int column, const char *sql, const char *expected, bool literal) {
    g_auto(Fixture) fixture = fixture_new(to);
    bool is_literal = !literal;
    g_autofree char *found =
        translate_value(&fixture.translation, fixture.table, column, sql, &is_literal, NULL);
    g_assert_cmpstr(found, ==, expected);
    g_assert_true(is_literal == literal);
}

static void append_tree(GString *out, const Node *node) {
    g_string_append(out, node->text ? node->text : node->type.name);
    for (const Node *item = node->arguments; item; item = item->next) {
        g_string_append(out, item == node->arguments ? "(" : " ");
        append_tree(out, item);
        g_string_append(out, item->next ? "" : ")");
    }
}

static void expect_tree(Dialect dialect, const char *sql, const char *expected) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) found = g_string_new(NULL);
    append_tree(found, parse_expression(arena, (Syntax){dialect}, sql, NULL));
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_precedence(void) {
    expect_tree(DIALECT_MYSQL, "a or b and not c = 1 or d", "or(a and(b not(=(c 1))) d)");
    expect_tree(DIALECT_MYSQL, "a - b - c * -d DIV 2", "-(-(a b) div(*(c -(d)) 2))");
    expect_tree(DIALECT_MYSQL, "a = 0 is null", "is null(=(a 0))");
    expect_tree(DIALECT_MYSQL, "!a not between 1 and b + 2 and c", "and(not(between(not(a) 1 +(b 2))) c)");
    expect_tree(DIALECT_MYSQL, "d - interval n + 1 day < e", "<(date_sub(d +(n 1) day) e)");
    expect_tree(DIALECT_POSTGRES, "-a::double precision || b + 1", "||(-(double precision(a)) +(b 1))");
    expect_tree(DIALECT_POSTGRES, "TRIM(LEADING x FROM y) ~~ POSITION((a) IN (b))",
                "~~(ltrim(y x) strpos(b a))");
}

static void test_to_postgres(void) {
    const Dialect to = DIALECT_POSTGRES;
    expect(to, "`n` and `N` % 2 + (`p` > 0)",
           "((\"n\" <> 0) AND (((\"n\" % NULLIF(2, 0))::bigint + (\"p\" > 0)::integer) <> 0))");
    expect(to, "`s` in (_utf8mb4'a\\'\\0')", "((\"s\" COLLATE \"shop\".\"und_ai_ci\") IN ('a''␀'))");
    expect(to, "`s` collate utf8mb4_bin <> ''", "(rtrim(\"s\") <> '')");
    expect(to, "`d` > '0000-00-00'", "(\"d\" > '-infinity'::date)");
    expect(to, "select `app`.`t`.`n` AS `a` from `app`.`t` order by `a` limit 1,2",
           "SELECT \"t\".\"n\" AS \"a\" FROM \"shop\".\"T\" AS \"t\" ORDER BY \"t\".\"n\" NULLS FIRST LIMIT "
           "2 OFFSET 1");
    expect(to, "select s from t order by s collate utf8mb4_0900_bin",
           "SELECT \"t\".\"s\" AS \"s\" FROM \"shop\".\"T\" AS \"t\" ORDER BY (\"t\".\"s\" COLLATE \"C\") "
           "NULLS FIRST");
    expect_default(to, N, "'-5'", "-5", true);
    expect_default(to, Z, "'2020-01-01 10:00:00'", "'2020-01-01 10:00:00+00'", true);
    expect_default(to, Z, "CURRENT_TIMESTAMP", "date_trunc('second', statement_timestamp())", false);
}

static void test_to_mysql(void) {
    const Dialect to = DIALECT_MYSQL;
    expect(to, "((n / 2) = ANY (ARRAY[1, '-2'::integer]))", "((`n` DIV 2) IN (1, (-2)))");
    expect(to, "((s || '\\'::text) ~ '^a$'::text)", "(CONCAT(`s`, '\\\\') REGEXP '(?s-i)^a\\\\z')");
    expect(to, "SELECT n FROM app.t ORDER BY n",
           "SELECT `t`.`n` AS `n` FROM `shop`.`T` AS `t` ORDER BY `t`.`n` IS NULL, `t`.`n`");
    expect_default(to, Z, "'2020-01-01 01:00:00.5+05:30'::timestamp with time zone",
                   "'2019-12-31 19:30:00.5'", true);
    expect_default(to, Z, "now()", "UTC_TIMESTAMP(6)", false);
    expect_default(to, D, "'0099-01-02'::date", "'0099-01-02'", true);
    expect_default(to, D, "now()", "CAST(NOW(6) AS DATE)", false);
    expect_default(to, S, "NULL::character varying", "NULL", true);
}

static void test_a_collation_is_created_once_and_only_if_it_is_used(void) {
    g_auto(Fixture) fixture = fixture_new(DIALECT_POSTGRES);
    const GPtrArray *steps = fixture.translation.catalog->steps;
    g_free(translate(&fixture, "s = 'a' and soundex(s)"));
    g_assert_cmpuint(steps->len, ==, 0);
    g_free(translate(&fixture, "s = 'a'"));
    g_free(translate(&fixture, "s = 'b'"));
    g_assert_cmpuint(steps->len, ==, 1);
}

static void test_refusals(void) {
    expect_refusal(DIALECT_POSTGRES, "d > '2020-00-15'", "the target has no date for '2020-00-15'");
    expect_refusal(DIALECT_POSTGRES, "year(z) > 2000", "depends on the time zone");
    expect_refusal(DIALECT_POSTGRES, "s < 'm'", "order of the collation");
    expect_refusal(DIALECT_POSTGRES, "`abs`(n) > 0", "stored function abs");
    expect_refusal(DIALECT_POSTGRES, "s regexp '(a)\\\\1'", "\\1 in a regular expression");
    expect_refusal(DIALECT_POSTGRES, "json_extract(j, '$.a[*]') is null", "without wildcards");
    expect_refusal(DIALECT_POSTGRES, "select greatest(rand(), n) from t", "greatest");
    expect_refusal(DIALECT_POSTGRES, "select 1 from other.t", "not migrated");
    expect_refusal(DIALECT_MYSQL, "d <= CURRENT_DATE", "changes over time");
    expect_refusal(DIALECT_MYSQL, "d < 'infinity'::date", "the target has no date for 'infinity'");
    expect_refusal(DIALECT_MYSQL, "(n::double precision)::text = s", "converting float to text");
    expect_refusal(DIALECT_MYSQL, "SELECT z - z FROM app.t", "gives an interval");
    expect_refusal(DIALECT_MYSQL, "SELECT z AT TIME ZONE 'Asia/Tokyo' FROM app.t", "other than UTC");
    expect_refusal(DIALECT_MYSQL, "n > ", "ends too early");
    expect_refusal(DIALECT_MYSQL, "n IS DOCUMENT", "syntax at \"IS DOCUMENT\"");
}

static char *repeated(const char *before, const char *middle, const char *after, int count) {
    GString *sql = g_string_new(NULL);
    for (int i = 0; i <= 2 * count; i++)
        g_string_append(sql, i < count ? before : i == count ? middle : after);
    return g_string_free(sql, FALSE);
}

static void test_limits(void) {
    static const char *const deep[][3] = {{"(", "n", ")"},
                                          {"not ", "n", ""},
                                          {"", "n", " + 1"},
                                          {"case when ", "n", " then 1 end"},
                                          {"", "select 1 from t", " join t"}};
    for (size_t i = 0; i < G_N_ELEMENTS(deep); i++) {
        g_autofree char *sql = repeated(deep[i][0], deep[i][1], deep[i][2], 20000);
        expect_refusal(DIALECT_POSTGRES, sql, "nests more than 200 levels deep");
    }
    g_autofree char *doubling = repeated("nullif(", "n", ", 1)", 60);
    expect_refusal(DIALECT_POSTGRES, doubling, "too large");

    g_auto(Fixture) fixture = fixture_new(DIALECT_POSTGRES);
    g_autofree char *wide = repeated("", "n = 0", " or n = 1", 5000);
    g_autofree char *translated = translate(&fixture, wide);
    g_assert_true(g_str_has_prefix(translated, "((\"n\" = 0) OR (\"n\" = 1) OR "));

    attribute_set(&fixture.view->attributes, "target_name", "v");
    g_autofree char *circular = translate(&fixture, "select 1 from v");
    g_assert_nonnull(strstr(circular, "nests too deeply"));
}

/* Valid SQL with some words dropped, repeated or replaced gets further than noise does. */
static void test_junk(void) {
    static const char *const seeds[] = {
        "SELECT DISTINCT s , count ( DISTINCT n ) AS c FROM t a LEFT JOIN ( SELECT n , e FROM t LIMIT 1 ) b "
        "USING ( n ) "
        "WHERE ( n , p ) IN ( SELECT n , p FROM t ) GROUP BY 1 , n + 1 WITH ROLLUP HAVING c > avg ( p ) "
        "ORDER BY c DESC",
        "WITH RECURSIVE r ( x ) AS ( SELECT 1 UNION SELECT x + 1 FROM r ) SELECT DISTINCT ON ( x ) lag ( x , "
        "1 , 2 ) "
        "OVER w FROM r WINDOW w AS ( PARTITION BY x ORDER BY 1 ROWS 1 PRECEDING ) UNION VALUES ( NULL ) "
        "ORDER BY 1",
        "SELECT group_concat ( DISTINCT s ORDER BY e SEPARATOR 'é' ) , date_format ( d + interval n day , "
        "'%Y%' ) , "
        "json_value ( j , '$.a[0]' ) , round ( p / 0x41 , -1 ) , if ( e , b'1' , 1e3 ) , timestampdiff ( day "
        ", d , z ) FROM t",
        "SELECT string_agg ( s , ',' ) FILTER ( WHERE n = ANY ( '{1,\"2\"}' :: int [ ] ) ) , extract ( year "
        "FROM age ( z ) ) , "
        "j #>> '{a}' , to_char ( z - n :: float8 * '1 day' :: interval , 'YY' ) , greatest ( s :: char ( 2 ) "
        ", 'a' ) FROM t",
        "CASE s WHEN '' THEN s like '\\\\' escape '!' ELSE s regexp '[[:a:]\\\\' END AND cast ( p AS "
        "unsigned ) BETWEEN "
        "nextval ( 'a' ) AND substr ( trim ( BOTH 'a' FROM s ) , n , 2 ) OR s ~ '(?' OR s COLLATE x = e",
    };
    g_autofree char *all = g_strjoin(" ", seeds[0], seeds[1], seeds[2], seeds[3], seeds[4], NULL);
    g_auto(GStrv) vocabulary = g_strsplit(all, " ", -1);
    g_auto(Fixture) to_postgres = fixture_new(DIALECT_POSTGRES);
    g_auto(Fixture) to_mysql = fixture_new(DIALECT_MYSQL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int translated = 0;
    for (int round = 0; round < (g_test_thorough() ? 400000 : 5000); round++) {
        g_auto(GStrv) words = g_strsplit(seeds[round / 2 % G_N_ELEMENTS(seeds)], " ", -1);
        for (int changes = g_rand_int_range(random, 1, 4); changes > 0; changes--)
            replace(&words[g_rand_int_range(random, 0, (int)g_strv_length(words))],
                    g_rand_int_range(random, 0, 5)
                        ? vocabulary[g_rand_int_range(random, 0, (int)g_strv_length(vocabulary))]
                        : "");
        g_autofree char *sql = g_strjoinv(" ", words);
        g_autofree char *result = translate(round % 2 ? &to_postgres : &to_mysql, sql);
        translated += *result != '!';
    }
    g_assert_cmpint(translated, >, 10);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/translate/precedence", test_precedence);
    g_test_add_func("/translate/to-postgres", test_to_postgres);
    g_test_add_func("/translate/to-mysql", test_to_mysql);
    g_test_add_func("/translate/collation", test_a_collation_is_created_once_and_only_if_it_is_used);
    g_test_add_func("/translate/refusals", test_refusals);
    g_test_add_func("/translate/limits", test_limits);
    g_test_add_func("/translate/junk", test_junk);
    return g_test_run();
}

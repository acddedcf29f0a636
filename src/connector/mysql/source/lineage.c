#include "connector/mysql/source/lineage.h"

#include "connector/mysql/schema/text.h"
#include "connector/mysql/source/alteration.h"

/* A table that is altered more often than this is read again. */
enum { MOST_STAGES = 200 };

struct MyLineage {
    const MyTables *names;
    GPtrArray *lines;    /* MyLine, by the table's id */
    GHashTable *by_name; /* GString -> MyLine */
    GString *key;
};

static void strand_free(MyStrand *strand) {
    g_free(strand->name);
    g_free(strand->definition);
    g_free(strand->literal);
    g_free(strand);
}

static void stage_free(MyStage *stage) {
    g_free(stage->schema);
    g_free(stage->name);
    g_array_unref(stage->columns);
    g_free(stage);
}

static void line_free(MyLine *line) {
    g_free(line->schema);
    g_free(line->name);
    g_ptr_array_unref(line->columns);
    g_ptr_array_unref(line->stages);
    g_ptr_array_unref(line->strands);
    g_free(line);
}

static MyStrand *add_strand(MyLine *line, int origin, const char *name) {
    MyStrand *strand = g_new(MyStrand, 1);
    *strand = (MyStrand){origin, g_strdup(name)};
    g_ptr_array_add(line->strands, strand);
    g_ptr_array_add(line->columns, strand);
    return strand;
}

static GString *key_of(const MyLineage *lineage, Value schema, Value name) {
    return my_tables_key(lineage->names, lineage->key, schema, name);
}

MyLine *my_lineage_find(const MyLineage *lineage, const char *schema, const char *name) {
    return g_hash_table_lookup(lineage->by_name, key_of(lineage, value_of(schema), value_of(name)));
}

MyLine *my_lineage_line(const MyLineage *lineage, const Table *table) {
    return lineage->lines->pdata[table->id];
}

/* A line with no name has ended. */
static void set_name(MyLineage *lineage, MyLine *line, const char *schema, const char *name) {
    if (line->name)
        g_hash_table_remove(lineage->by_name, key_of(lineage, value_of(line->schema), value_of(line->name)));
    replace_text(&line->schema, g_strdup(schema));
    replace_text(&line->name, g_strdup(name));
    if (name)
        my_name_table_add(lineage->by_name, key_of(lineage, value_of(schema), value_of(name)), line);
    line->broken |= !name;
}

MyLineage *my_lineage_new(const Catalog *catalog, const MyTables *names) {
    MyLineage *lineage = g_new(MyLineage, 1);
    *lineage = (MyLineage){names, list_new(line_free), my_name_table_new(NULL), g_string_new(NULL)};
    EACH (Table, table, catalog->tables) {
        MyLine *line = g_new(MyLine, 1);
        *line = (MyLine){table, .columns = g_ptr_array_new(), .stages = list_new(stage_free),
                         .strands = list_new(strand_free)};
        g_ptr_array_add(lineage->lines, line);
        set_name(lineage, line, table->schema, table->name);
        EACH (Column, column, table->columns)
            add_strand(line, (int)column_at, column->name);
    }
    return lineage;
}

void my_lineage_free(MyLineage *lineage) {
    g_ptr_array_unref(lineage->lines);
    g_hash_table_unref(lineage->by_name);
    g_string_free(lineage->key, TRUE);
    g_free(lineage);
}

bool my_same_column_name(const char *a, const char *b) {
    for (; *a && *b; a = g_utf8_next_char(a), b = g_utf8_next_char(b))
        if (g_unichar_tolower(g_utf8_get_char(a)) != g_unichar_tolower(g_utf8_get_char(b)))
            return false;
    return !*a && !*b;
}

static void end_stage(MyLine *line, LogPoint point) {
    const MyStage *last = line->stages->len ? line->stages->pdata[line->stages->len - 1] : NULL;
    line->broken |= line->stages->len == MOST_STAGES;
    if (line->broken || (last && point_reached(last->until, point)))
        return;
    MyStage stage = {point, g_strdup(line->schema), g_strdup(line->name),
                     g_array_new(FALSE, FALSE, sizeof(MyStrandState))};
    EACH (MyStrand, strand, line->columns) {
        MyStrandState state = {strand, strand->edits, strand->definition != NULL};
        g_array_append_val(stage.columns, state);
    }
    g_ptr_array_add(line->stages, g_memdup2(&stage, sizeof stage));
}

static MyStrand *find_strand(const GPtrArray *columns, const char *name) {
    EACH (MyStrand, strand, columns)
        if (my_same_column_name(strand->name, name))
            return strand;
    return NULL;
}

/* The catalog tells only a column's first type and its last, so there must be none between them. */
static void define(MyLine *line, MyStrand *strand, const char *text, const MyAlteration *alteration) {
    char *definition = g_strdup_printf("%u %s", line->charsets, text);
    line->broken |= strand->definition && !g_str_equal(strand->definition, definition);
    replace_text(&strand->definition, definition);
    strand->lenient |= !alteration->strict;
    strand->edits++;
}

static void place_strand(MyLine *line, MyStrand *strand, const MyEdit *edit) {
    if (!edit->first && !edit->after)
        return;
    g_ptr_array_remove(line->columns, strand);
    guint place = 0;
    line->broken |=
        edit->after && !g_ptr_array_find(line->columns, find_strand(line->columns, edit->after), &place);
    g_ptr_array_insert(line->columns, (gint)place + (edit->after && !line->broken), strand);
}

static bool is_alone_with_name(const MyAlteration *alteration, const MyEdit *edit) {
    EACH (MyEdit, other, alteration->edits)
        if (other != edit && (my_same_column_name(other->name, edit->name) ||
                              my_same_column_name(other->new_name, edit->name)))
            return false;
    return true;
}

/* The columns that the edits mean, all by their names before the statement; NULL for an addition. */
static GPtrArray *find_subjects(MyLine *line, const MyAlteration *alteration) {
    GPtrArray *subjects = g_ptr_array_new();
    EACH (MyEdit, edit, alteration->edits) {
        MyStrand *strand = find_strand(line->columns, edit->name);
        if (edit->conditional)
            line->broken |= !is_alone_with_name(alteration, edit);
        else if (edit->kind == EDIT_ADD)
            strand = NULL;
        else
            line->broken |= !strand;
        line->broken |= strand && g_ptr_array_find(subjects, strand, NULL);
        g_ptr_array_add(subjects, strand);
    }
    return subjects;
}

/* As the server does it: first all that happens in place, then each addition and move in the order written.
 */
static void edit_columns(MyLine *line, const MyAlteration *alteration) {
    g_autoptr(GPtrArray) subjects = find_subjects(line, alteration);
    EACH (MyEdit, edit, alteration->edits) {
        MyStrand *strand = subjects->pdata[edit_at];
        if (!strand || edit->kind == EDIT_ADD)
            continue;
        replace_text(&strand->name, g_strdup(edit->new_name));
        if (edit->kind == EDIT_DROP)
            g_ptr_array_remove(line->columns, strand);
        else if (edit->kind == EDIT_REDEFINE)
            define(line, strand, edit->definition, alteration);
        strand->edits += edit->kind == EDIT_DEFAULT;
        strand->default_moved |= edit->kind == EDIT_DEFAULT;
    }
    EACH (MyEdit, edit, alteration->edits) {
        MyStrand *strand = subjects->pdata[edit_at];
        if (edit->kind == EDIT_ADD && !strand) {
            strand = add_strand(line, -1, edit->name);
            strand->has_default = edit->has_default;
            strand->literal = g_strdup(edit->literal);
            define(line, strand, edit->definition, alteration);
            place_strand(line, strand, edit);
        } else if (edit->kind == EDIT_REDEFINE && strand) {
            place_strand(line, strand, edit);
        }
    }
}

/* Without its index, the key may not have told rows apart for a while. */
static bool may_enforce_key(const Table *table, const char *name) {
    EACH (Index, index, table->indexes) {
        bool is_key = index->unique && index->parts->len == table->key->len;
        EACH (IndexPart, part, index->parts)
            is_key = is_key && part->column == (int)table_key_column(table, part_at);
        if (is_key)
            return my_same_column_name(index->name, name);
    }
    return false;
}

static void alter(MyLine *line, LogPoint point, const MyAlteration *alteration) {
    line->broken |= alteration->opaque || attribute_get(line->table->attributes, "system_versioned");
    EACH (char, name, alteration->dropped_indexes)
        line->broken |= may_enforce_key(line->table, name);
    if (line->broken)
        return;
    line->charsets += alteration->sets_charset || alteration->conversion;
    end_stage(line, point);
    edit_columns(line, alteration);
    for (guint i = 0; alteration->conversion && i < line->columns->len; i++)
        define(line, line->columns->pdata[i], alteration->conversion, alteration);
}

static void apply_to(MyLineage *lineage, MyLine *line, LogPoint point, const MyDeed *deed) {
    switch (deed->kind) {
    case DEED_WRITE:
    case DEED_CREATE: line->broken = true; break;
    case DEED_REPAIR: line->broken |= !my_table_is_transactional(line->table); break;
    case DEED_DROP: set_name(lineage, line, NULL, NULL); break;
    case DEED_ALTER: alter(line, point, deed->alteration); break;
    case DEED_RENAME:
        end_stage(line, point);
        set_name(lineage, line, deed->new_schema, deed->new_name);
        break;
    default: break;
    }
}

void my_lineage_apply(MyLineage *lineage, LogPoint point, const MyDeed *deed) {
    if (!deed->name) {
        EACH (MyLine, line, lineage->lines)
            if (line->name &&
                (!deed->schema || my_tables_same_name(lineage->names, line->schema, deed->schema)))
                apply_to(lineage, line, point, deed);
        return;
    }
    MyLine *line = my_lineage_find(lineage, deed->schema, deed->name);
    MyLine *holder =
        deed->kind == DEED_RENAME ? my_lineage_find(lineage, deed->new_schema, deed->new_name) : NULL;
    if (holder && holder != line)
        set_name(lineage, holder, NULL, NULL);
    if (line)
        apply_to(lineage, line, point, deed);
}

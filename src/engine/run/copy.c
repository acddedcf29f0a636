/* A keyed table is copied in key ranges, each as of its own moment and committed with a "done" record, so a
 * copy resumes. Other tables, and one-off copies, share one snapshot, and start again if it is lost. */
#include "engine/run/copy.h"

#include "base/log.h"
#include "engine/compare/scan.h"
#include "engine/mapping.h"
#include "engine/run/setup.h"

/* Its readers are lent to one job at a time. It ends when the last job that needs it has. */
typedef struct {
    Monitor monitor;
    GPtrArray *free_readers;
    guint readers;
    LogPoint point;
} Snapshot;

/* Shared by a table's jobs. */
typedef struct {
    TableRun *table;
    Snapshot *snapshot;
    json_t *chunks;
    atomic_int unfinished_chunks;
} Copy;

typedef struct {
    Copy *copy;
    size_t number;
} Chunk;

static void snapshot_clear(void *data) {
    Snapshot *snapshot = data;
    g_clear_pointer(&snapshot->free_readers, g_ptr_array_unref);
    monitor_clear(&snapshot->monitor);
}

static void snapshot_release(Snapshot *snapshot) {
    g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_release)

static void copy_clear(void *data) {
    Copy *copy = data;
    g_clear_pointer(&copy->snapshot, snapshot_release);
    json_decref(copy->chunks);
}

static void copy_release(void *copy) {
    g_atomic_rc_box_release_full(copy, copy_clear);
}

static void chunk_free(void *data) {
    copy_release(((Chunk *)data)->copy);
    g_free(data);
}

static Reader *borrow_reader(Worker *worker, Snapshot *snapshot, GError **error) {
    if (!snapshot)
        return worker_reader(worker, error);
    HOLD(&snapshot->monitor);
    while (!snapshot->free_readers->len && snapshot->readers && !cancel_has_fired(worker->run->cancel))
        monitor_wait_until(&snapshot->monitor, deadline_after(0.1));
    if (snapshot->free_readers->len)
        return g_ptr_array_steal_index(snapshot->free_readers, 0);
    fail(error, ERROR_TRANSIENT,
         snapshot->readers ? "interrupted" : "the snapshot that was being copied is lost");
    return NULL;
}

static void return_reader(Snapshot *snapshot, Reader *reader, bool still_works) {
    if (!snapshot)
        return;
    HOLD(&snapshot->monitor);
    if (still_works)
        g_ptr_array_add(snapshot->free_readers, reader);
    else
        reader_close(reader);
    snapshot->readers -= !still_works;
    monitor_wake(&snapshot->monitor);
}

static void table_is_copied(Run *run, TableRun *table) {
    if (--table->group->unfinished_jobs == 0)
        catch_up_start(run, table->group);
}

static bool finish_copy(Worker *worker, const Copy *copy, GError **error) {
    TableRun *table = copy->table;
    Target *target = worker->target;
    table->record =
        (TableRecord){TABLE_COPIED, table->rows_copied,
                      copy->snapshot ? copy->snapshot->point : (LogPoint){0}, .aside = table->record.aside};
    if (!target->functions->begin(target, error) ||
        !table_record_store(target, table->table, table->record, error) ||
        !state_remove_all(target, TABLE_KEY("chunk", table->table->number, "/"), error) ||
        !target->functions->commit(target, false, error))
        return false;
    table->is_copying = false;
    table_is_copied(worker->run, table);
    return true;
}

typedef struct {
    Target *target;
    TableRun *table;
    Mapper *mapper; /* NULL if rows pass as they are */
    Arena *arena;
    const int64_t *rows_read;
    int64_t rows_shown;
    guint calls;
} Load;

static bool load_row(void *context, const Value *row, GError **error) {
    enum { CALLS_PER_REPORT = 512 };
    Load *load = context;
    if (++load->calls % CALLS_PER_REPORT == 0) {
        int64_t rows = MAX(*load->rows_read, load->calls);
        load->table->rows_copied += rows - load->rows_shown;
        load->rows_shown = rows;
    }
    if (load->mapper) {
        arena_reset(load->arena);
        Value *mapped = arena_copy(load->arena, row, load->table->table->columns->len * sizeof *row);
        if (!mapper_prepare(load->mapper, mapped, NULL, load->arena, error))
            return false;
        row = mapped;
    }
    return load->target->functions->load_row(load->target, row, error);
}

static bool can_pass_in_bulk(Reader *reader, Target *target, const Table *table, const Table *destination) {
    EACH (Column, column, table->columns)
        if (!column->native)
            return false;
    const char *format =
        reader->functions->bulk_format ? reader->functions->bulk_format(reader, table) : NULL;
    return format && target->functions->accepts_bulk &&
           target->functions->accepts_bulk(target, destination, format);
}

static bool load_chunk(Target *target, Reader *reader, const Chunk *chunk, GError **error) {
    const Table *table = chunk->copy->table->table, *destination = &chunk->copy->table->destination;
    g_autoptr(Mapper) mapper = mapper_new(table);
    g_autoptr(Arena) arena = arena_new();
    int64_t read = 0, stored = 0;
    Load load = {target, chunk->copy->table, mapper_has_work(mapper) ? mapper : NULL, arena, &read};
    ReadRequest request = {table, json_string_value(json_array_get(chunk->copy->chunks, chunk->number)), NULL,
                           !load.mapper && can_pass_in_bulk(reader, target, table, destination)};
    if (!target->functions->begin(target, error) ||
        !target->functions->load_begin(target, destination, request.bulk, error) ||
        !reader->functions->read(reader, &request, load_row, &load, &read, error) ||
        !target->functions->load_end(target, &stored, error))
        return false;
    if (stored != read) {
        g_autofree char *label = table_label(table);
        return fail(error, ERROR_FAILED,
                    "%s: the target stored %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " rows", label, stored,
                    read);
    }
    load.table->rows_copied += read - load.rows_shown;
    g_autofree char *number = g_strdup_printf("/%zu", chunk->number);
    return mapper_record(mapper, target, error) &&
           state_put_json(target, TABLE_KEY("chunk", table->number, number), json_integer(read), error) &&
           target->functions->commit(target, false, error);
}

static bool chunk_job(Worker *worker, void *argument, GError **error) {
    const Chunk *chunk = argument;
    Copy *copy = chunk->copy;
    Reader *reader = borrow_reader(worker, copy->snapshot, error);
    if (!reader)
        return false;
    bool ok = load_chunk(worker->target, reader, chunk, error);
    return_reader(copy->snapshot, reader, ok);
    return ok && (--copy->unfinished_chunks > 0 || finish_copy(worker, copy, error));
}

static bool forget_rows(Target *target, const TableRun *state, GError **error) {
    const Table *table = state->table;
    g_autofree char *label = table_label(table);
    return target->functions->empty_table(target, &state->destination, error) &&
           state_remove_all(target, TABLE_KEY("chunk", table->number, "/"), error) &&
           (!target->functions->clear_substitutions ||
            target->functions->clear_substitutions(target, label, error));
}

static bool split_table(Worker *worker, Copy *copy, GError **error) {
    const Task *task = worker->run->task;
    const Table *table = copy->table->table;
    Target *target = worker->target;
    Reader *reader = borrow_reader(worker, copy->snapshot, error);
    if (!reader)
        return false;
    int64_t rows = task->chunk_rows ? task->chunk_rows : chunk_rows_for(table, (guint)task->workers);
    g_autoptr(GPtrArray) chunks = reader->functions->split(reader, table, rows, error);
    return_reader(copy->snapshot, reader, chunks != NULL);
    if (!chunks)
        return false;
    copy->chunks = json_array();
    EACH (char, chunk, chunks)
        if (json_array_append_new(copy->chunks, json_string(chunk)) != 0)
            return fail(error, ERROR_FAILED, "%s: a chunk's bounds are not text", table->name);
    return target->functions->begin(target, error) &&
           (worker->run->is_new || forget_rows(target, copy->table, error)) &&
           state_put_json(target, TABLE_KEY("chunk", table->number, "/all"), json_incref(copy->chunks),
                          error) &&
           target->functions->commit(target, false, error);
}

static bool plan_job(Worker *worker, void *argument, GError **error) {
    Copy *copy = argument;
    TableRun *table = copy->table;
    json_auto_t *done =
        copy->snapshot || worker->run->is_new
            ? json_object()
            : state_get_all(worker->target, TABLE_KEY("chunk", table->table->number, "/"), error);
    if (!done)
        return false;
    table->rows_copied = 0;
    copy->chunks = json_incref(json_object_get(done, "all"));
    if (!copy->chunks && !split_table(worker, copy, error))
        return false;
    table->is_copying = true;
    copy->unfinished_chunks = 1;
    size_t count = json_array_size(copy->chunks);
    for (size_t i = 0; i < count; i++) {
        size_t number = copy->snapshot ? i : count - 1 - i;
        g_autofree char *key = g_strdup_printf("%zu", number);
        table->rows_copied += json_get_integer(done, key);
        if (json_object_get(done, key))
            continue;
        copy->unfinished_chunks++;
        pool_add(worker->run->pool, table->group, copy->snapshot ? JOB_URGENT : JOB_NEXT, chunk_job,
                 g_memdup2(&(Chunk){g_atomic_rc_box_acquire(copy), number}, sizeof(Chunk)), chunk_free);
    }
    return --copy->unfinished_chunks > 0 || finish_copy(worker, copy, error);
}

static bool needs_snapshot(const Run *run, const Table *table) {
    return !run_streams(run) || !table->key->len || table->unlogged || run->tables[table->id].record.whole;
}

static int larger_first(const void *a, const void *b) {
    const Table *left = *(const Table *const *)a, *right = *(const Table *const *)b;
    return (left->estimated_bytes < right->estimated_bytes) -
           (left->estimated_bytes > right->estimated_bytes);
}

static void start_copies(Run *run, GPtrArray *tables, Snapshot *snapshot) {
    g_ptr_array_sort(tables, larger_first);
    EACH (Table, table, tables) {
        Copy *copy = g_atomic_rc_box_new0(Copy);
        copy->table = &run->tables[table->id];
        copy->snapshot = snapshot ? g_atomic_rc_box_acquire(snapshot) : NULL;
        pool_add(run->pool, copy->table->group, snapshot ? JOB_URGENT : JOB_LAST, plan_job, copy,
                 copy_release);
    }
}

static bool start_snapshot_copies(Run *run, GPtrArray *tables, GError **error) {
    g_autoptr(Snapshot) snapshot = g_atomic_rc_box_new0(Snapshot);
    monitor_init(&snapshot->monitor);
    if (!(snapshot->free_readers = run_open_snapshot(run, tables, &snapshot->point, error)))
        return false;
    snapshot->readers = snapshot->free_readers->len;
    start_copies(run, tables, snapshot);
    return run_streams(run) || setup_confirm_schema(&run->session, error);
}

bool copy_groups(Run *run, const GPtrArray *groups, GError **error) {
    g_autoptr(GPtrArray) in_ranges = g_ptr_array_new();
    g_autoptr(GPtrArray) in_snapshot = g_ptr_array_new();
    EACH (Group, group, groups) {
        int copying = 0;
        EACH (TableRun, table, group->tables) {
            if (table->record.phase != TABLE_COPYING)
                continue;
            copying++;
            g_ptr_array_add(needs_snapshot(run, table->table) ? in_snapshot : in_ranges,
                            (void *)table->table);
        }
        group->unfinished_jobs = copying;
        if (!copying)
            catch_up_start(run, group);
    }
    if (in_ranges->len + in_snapshot->len)
        log_info("copying %u tables", in_ranges->len + in_snapshot->len);
    start_copies(run, in_ranges, NULL);
    return !in_snapshot->len || start_snapshot_copies(run, in_snapshot, error);
}

#include "engine/run/progress.h"

#include "base/log.h"

#include <math.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, MOST_BARS = 8, LINE_SECONDS = 10, MOST_PROBES = 4096 };

typedef struct {
    int64_t count;
    double per_second;
} Rate;

struct Progress {
    Run *run;
    bool quiet, on_terminal;
    int64_t beats;
    gint64 measured_at, next_line;
    Rate rows, changes;
    GQueue probes;       /* Probe: those that the stream has yet to pass */
    int64_t fresh_as_of; /* By the source's clock */
};

Progress *progress_new(Run *run, bool quiet) {
    Progress progress = {run, quiet, !quiet && isatty(STDERR_FILENO),
                         .next_line = deadline_after(LINE_SECONDS)};
    return g_memdup2(&progress, sizeof progress);
}

void progress_free(Progress *progress) {
    if (progress->on_terminal)
        log_panel("");
    g_queue_clear_full(&progress->probes, g_free);
    g_free(progress);
}

static void rate_update(Rate *rate, int64_t count, double seconds) {
    static const double MEMORY_SECONDS = 3;
    if (seconds > 0) {
        double now = (double)MAX(count - rate->count, 0) / seconds;
        rate->per_second +=
            (now - rate->per_second) * (rate->per_second < 1 ? 1 : 1 - exp(-seconds / MEMORY_SECONDS));
    }
    rate->count = count;
}

/* Only the source's clock is used, and an idle source has none: the target is as fresh as the last commit
 * that it applied, or as the last probe whose end of the log it has passed. */
static bool measure_lag(Progress *progress, json_t *figures, GError **error) {
    Run *run = progress->run;
    LogPoint applied;
    {
        HOLD(&run->monitor);
        applied = run->applied;
        progress->fresh_as_of = MAX(progress->fresh_as_of, run->applied_time);
    }
    Probe probe = {0};
    {
        HOLD(&run->source_monitor);
        if (!run->source->functions->probe(run->source, run->session.record.capture, applied, &probe, error))
            return false;
    }
    for (Probe *old; (old = g_queue_peek_head(&progress->probes)) && point_reached(applied, old->point);) {
        progress->fresh_as_of = MAX(progress->fresh_as_of, old->clock);
        g_free(g_queue_pop_head(&progress->probes));
    }
    /* The end of the log may have moved a moment ago, so only an earlier probe shows that the stream is
     * behind. */
    const Probe *oldest = g_queue_peek_head(&progress->probes);
    int64_t since = progress->fresh_as_of ? progress->fresh_as_of : oldest ? oldest->clock : probe.clock;
    double lag = oldest || progress->beats <= 1 ? (double)MAX(probe.clock - since, 0) / G_USEC_PER_SEC : 0;
    if (progress->probes.length < MOST_PROBES)
        g_queue_push_tail(&progress->probes, g_memdup2(&probe, sizeof probe));
    json_object_set_new(figures, "lag_seconds", json_real(lag));
    json_object_set_new(figures, "log_held_bytes", json_integer(probe.held_bytes));
    HOLD(&run->monitor);
    if (point_reached(probe.point, run->log_end) && (oldest || progress->beats <= 1))
        run->log_end = probe.point;
    return true;
}

static void append_bar(GString *panel, const char *name, int64_t done, int64_t total) {
    double share = total > 0 ? MIN((double)done / (double)total, 1) : 0;
    g_autofree char *shown =
        g_strdelimit(g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 24)), "\n", ' ');
    g_string_append_printf(panel, "%s%*s [", shown, (int)(24 - g_utf8_strlen(shown, -1)), "");
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(panel, i < share * BAR_WIDTH ? '#' : '-');
    g_string_append_printf(panel, "] %3.0f%%  %" G_GINT64_FORMAT " rows\n", floor(share * 100), done);
}

/* Returns the line that sums the load up. */
static char *measure_load(Progress *progress, double seconds, json_t *figures, GString *bars) {
    const Run *run = progress->run;
    json_t *copying = json_object();
    int64_t rows = 0, expected = 0;
    guint live = 0, pending = 0;
    EACH (Table, table, run_catalog(run)->tables) {
        const TableRun *state = &run->tables[table->id];
        int64_t copied = state->rows_copied;
        bool is_live = state->group->state == GROUP_LIVE;
        rows += copied;
        live += is_live;
        pending += !is_live && !copied;
        expected += is_live || (copied && !state->is_copying) ? copied : MAX(copied, table->estimated_rows);
        if (!state->is_copying)
            continue;
        json_object_set_new(copying, NUMBER_NAME(table->number), json_integer(copied));
        if (json_object_size(copying) <= MOST_BARS)
            append_bar(bars, table->name, copied, table->estimated_rows);
    }
    rate_update(&progress->rows, rows, seconds);
    double rate = progress->rows.per_second, left = rate >= 1 ? (double)(expected - rows) / rate : -1;
    json_object_set_new(figures, "copying", copying);
    json_object_set_new(figures, "rows_per_second", json_integer((json_int_t)rate));
    json_object_set_new(figures, "seconds_left",
                        left < 0 ? json_null() : json_integer((json_int_t)ceil(left)));
    append_bar(bars, "all tables", rows, expected);
    g_autofree char *time = left < 0 ? g_strdup("unknown time") : describe_seconds(ceil(left));
    g_autofree char *copy = rows < expected || pending || json_object_size(copying)
                                ? g_strdup_printf("%.0f rows/s, %s left", rate, time)
                                : g_strdup("building indexes and catching up");
    return g_strdup_printf("%u of %u tables ready, %" G_GINT64_FORMAT " rows copied, %s", live,
                           run_catalog(run)->tables->len, rows, copy);
}

static void show(Progress *progress, const json_t *figures, GString *bars, const char *load_line) {
    if (progress->on_terminal) {
        if (load_line)
            g_string_append_printf(bars, "%s\n", load_line);
        else
            g_string_printf(bars, "streaming: %" G_GINT64_FORMAT " changes, %.0f a second, lag %.1f s\n",
                            progress->changes.count, progress->changes.per_second,
                            json_real_value(json_object_get(figures, "lag_seconds")));
        log_panel(bars->str);
    } else if (load_line && !progress->quiet && deadline_passed(progress->next_line)) {
        progress->next_line = deadline_after(LINE_SECONDS);
        log_info("%s", load_line);
    }
}

json_t *progress_measure(Progress *progress, GError **error) {
    Run *run = progress->run;
    json_auto_t *figures = json_pack("{sI}", "beat", (json_int_t)g_get_real_time());
    bool is_loading, is_streaming;
    int64_t changes;
    {
        HOLD(&run->monitor);
        if (!run->is_prepared)
            return json_incref(figures);
        is_loading = run->live_groups < run->groups->len;
        is_streaming = run_streams(run) && !run->is_sealed;
        changes = run->changes;
    }
    double seconds = progress->beats++ ? seconds_since(progress->measured_at) : 0;
    progress->measured_at = g_get_monotonic_time();
    if (is_streaming && !measure_lag(progress, figures, error))
        return NULL;
    rate_update(&progress->changes, changes, progress->changes.count ? seconds : 0);
    json_object_set_new(figures, "changes_per_second",
                        json_integer((json_int_t)progress->changes.per_second));
    g_autoptr(GString) bars = g_string_new(NULL);
    g_autofree char *load_line = is_loading ? measure_load(progress, seconds, figures, bars) : NULL;
    if (is_loading || is_streaming)
        show(progress, figures, bars, load_line);
    return json_incref(figures);
}

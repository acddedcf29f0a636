#include "engine/run/stream.h"

static void *reader_thread(void *argument) {
    Streamer *streamer = argument;
    GError *error = NULL;
    if (!stream_read(streamer, &error))
        run_stop(streamer->run, error);
    return NULL;
}

static void *applier_thread(void *argument) {
    Streamer *streamer = argument;
    GError *error = NULL;
    if (!stream_apply(streamer, &error))
        run_stop(streamer->run, error);
    return NULL;
}

static void streamer_free(Streamer *streamer) {
    g_clear_pointer(&streamer->stream, stream_close);
    g_clear_pointer(&streamer->target, target_close);
    g_free(streamer->position.checkpoint);
    for (size_t i = 0; i < G_N_ELEMENTS(streamer->batches); i++) {
        arena_free(streamer->batches[i].arena);
        g_array_unref(streamer->batches[i].changes);
        g_free(streamer->batches[i].checkpoint);
    }
    g_free(streamer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Streamer, streamer_free)

Streamer *streamer_start(Run *run, GError **error) {
    g_autoptr(Streamer) streamer = g_new0(Streamer, 1);
    streamer->run = run;
    for (size_t i = 0; i < G_N_ELEMENTS(streamer->batches); i++)
        streamer->batches[i] = (Batch){arena_new(), g_array_new(FALSE, FALSE, sizeof(Change))};
    Source *source = run->session.source;
    if (!(streamer->target = task_open_target(run->task, run->cancel, run->epoch, error)) ||
        !position_load(streamer->target, &streamer->position, error) ||
        !(streamer->stream = source->functions->open_stream(
              source, run->session.record.capture, run_catalog(run), task_record_filter(&run->session.record),
              streamer->position.checkpoint, error)))
        return NULL;
    EACH (Group, group, run->groups)
        group->spooled = streamer->position.sequence;
    HOLD(&run->monitor);
    run->applied = streamer->position.point;
    run->last_change = streamer->position.last_change;
    run->sequence = streamer->position.sequence;
    run->changes = streamer->position.changes;
    streamer->reader = thread_start(reader_thread, streamer);
    streamer->applier = thread_start(applier_thread, streamer);
    return g_steal_pointer(&streamer);
}

void streamer_stop(Streamer *streamer) {
    {
        HOLD(&streamer->run->monitor);
        streamer->closing = true;
        monitor_wake(&streamer->run->monitor);
    }
    pthread_join(streamer->reader, NULL);
    pthread_join(streamer->applier, NULL);
    /* If this is lost, the source only keeps some log until the next run. */
    g_autoptr(GError) ignored = NULL;
    if (!cancel_has_fired(streamer->run->cancel))
        streamer->stream->functions->acknowledge(streamer->stream, streamer->stored, &ignored);
    streamer_free(streamer);
}

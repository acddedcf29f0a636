/* The stream: one thread reads the log into a batch while another applies the batch before it. */
#pragma once

#include "engine/run/run.h"

typedef struct {
    Arena *arena;
    GArray *changes;  /* Change */
    char *checkpoint; /* NULL if the batch ends inside a source transaction */
    LogPoint end;
    int64_t commit_time; /* 0 if it has no commit */
} Batch;

typedef struct {
    Run *run;
    Stream *stream;
    Target *target;
    Position position; /* The applier's */
    pthread_t reader, applier;
    Batch batches[2];

    /* Under the run's monitor */
    Batch *handed; /* To the applier, which sets this to NULL when it is done */
    LogPoint stored;
    bool closing;
} Streamer;

Streamer *streamer_start(Run *run, GError **error);

/* Lets the source drop the log that the target has stored, then ends the threads. The run may go on. */
void streamer_stop(Streamer *streamer);

/* With the run's monitor held. */
static inline bool streamer_goes_on(const Streamer *streamer) {
    return !streamer->closing && !streamer->run->stopping;
}

/* The two threads. */
bool stream_read(Streamer *streamer, GError **error);
bool stream_apply(Streamer *streamer, GError **error);

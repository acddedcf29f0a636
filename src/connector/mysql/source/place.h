/* A place between two transactions in the log, from which a stream can resume. */
#pragma once

#include "connector/mysql/source/gtids.h"
#include "model/change.h"

#include <jansson.h>

typedef struct {
    char *file;
    LogPoint point;       /* The file's number, and the offset in it */
    uint64_t fingerprint; /* When, and by which server, the file was made; 0 if that isn't known yet */
    MyGtids *gtids;       /* NULL if the server has none */
    LogPoint gtids_from;  /* Before this point, `gtids` also holds transactions that are still to come. */

    /* After a failover */
    int failovers;          /* Points can be compared only while this is the same. */
    MyGtids *repeats;       /* What was delivered from the former server, or NULL */
    LogPoint repeats_until; /* None of that lies beyond this point. */
    bool has_gap;           /* The new server's log can't take the task on from the old position. */
} MyPlace;

void my_place_clear(MyPlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MyPlace, my_place_clear)

void my_place_set(MyPlace *place, const char *file, uint64_t offset);

/* The number that ends a log file's name. */
uint64_t my_file_number(const char *file);

static inline LogPoint my_later_point(LogPoint a, LogPoint b) {
    return point_reached(a, b) ? a : b;
}

/* A point as a member of an object. One that is missing is zero. */
void my_point_put(json_t *object, const char *name, LogPoint point);
LogPoint my_point_get(const json_t *object, const char *name);

/* Takes the JSON. */
char *my_json_text(json_t *json);

/* A checkpoint, and back. */
char *my_place_print(const MyPlace *place);
bool my_place_parse(MyPlace *place, const char *checkpoint, GError **error);

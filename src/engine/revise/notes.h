/* Why a task is to be revised. Notes are stored no later than the position that passes their cause, and go
 * when a revision takes them over. */
#pragma once

#include "engine/state.h"

#define NOTE_PREFIX "note/"
/* Notes on no table. A gap means that the log can't be relied on for any. */
#define NOTE_OTHER "other"
#define NOTE_GAP "gap"

/* The name of the note on a table, or for NULL on something else. It lasts to the end of the block. */
#define NOTE_ON(table) ((table) ? NUMBER_NAME((table)->number) : NOTE_OTHER)

/* `notes` is a JSON object. The first text stays. `lost`: the task has passed over changes to the table. */
void notes_add(json_t *notes, const char *name, const char *text, bool lost);

bool notes_store(Target *target, json_t *notes, GError **error);
bool note_store(Target *target, const char *name, const char *text, bool lost, GError **error);

/* NULL if there is no such note. */
const char *note_text(const json_t *notes, const char *name);
bool note_is_lost(const json_t *notes, const char *name);

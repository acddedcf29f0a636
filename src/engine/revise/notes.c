#include "engine/revise/notes.h"

void notes_add(json_t *notes, const char *name, const char *text, bool lost) {
    if (!json_object_get(notes, name))
        json_object_set_new(notes, name, json_pack("{so}", "text", json_text(text)));
    if (lost)
        json_object_set_new(json_object_get(notes, name), "lost", json_true());
}

bool notes_store(Target *target, json_t *notes, GError **error) {
    const char *name;
    json_t *note;
    json_object_foreach (notes, name, note) {
        g_autofree char *key = g_strconcat(NOTE_PREFIX, name, NULL);
        json_auto_t *stored = NULL;
        if (!state_get_json(target, key, &stored, error) ||
            (!json_object_get(stored, "lost") && !state_put_json(target, key, json_incref(note), error)))
            return false;
    }
    return true;
}

bool note_store(Target *target, const char *name, const char *text, bool lost, GError **error) {
    json_auto_t *notes = json_object();
    notes_add(notes, name, text, lost);
    return notes_store(target, notes, error);
}

const char *note_text(const json_t *notes, const char *name) {
    return json_get_text(json_object_get(notes, name), "text");
}

bool note_is_lost(const json_t *notes, const char *name) {
    return json_object_get(json_object_get(notes, name), "lost") != NULL;
}

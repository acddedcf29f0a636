/* The precheck of a target. */
#pragma once

#include "connector/mysql/target/session.h"

/* As a Target's `check`. */
bool my_check_target(Target *target, const Catalog *catalog, GPtrArray *findings, GError **error);

/* Adds the cause and the GRANT statements to the server's refusal to show the state. Returns false. */
bool my_explain_hidden_state(MyTarget *self, GError **error);

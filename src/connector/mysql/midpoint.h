/* Guesses at a value between two others. The server decides whether a guess really is. */
#pragma once

#include "connector/mysql/field.h"

/* A list of Value, the likeliest first and perhaps none. They last as long as the arena. */
GArray *my_midpoints(Arena *arena, const MyField *field, Value low, Value high);

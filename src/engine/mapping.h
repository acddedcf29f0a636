/* Takes a source's rows to what the target stores: stand-ins go in, and a value that can't fit is refused. */
#pragma once

#include "connector/target.h"

typedef struct Mapper Mapper;

Mapper *mapper_new(const Table *table);
void mapper_free(Mapper *mapper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mapper, mapper_free)

/* False if every row passes as it is. */
bool mapper_has_work(const Mapper *mapper);

/* Puts stand-ins into a row that is to be matched or compared, not stored. They are made in `arena`. */
void mapper_substitute(const Mapper *mapper, Value *row, Arena *arena);

/* For a row that is to be stored. Stand-ins are noted, but for values that `before` (or NULL) had already. */
bool mapper_prepare(Mapper *mapper, Value *row, const Value *before, Arena *arena, GError **error);

/* Records the noted stand-ins in the target's open transaction. */
bool mapper_record(Mapper *mapper, Target *target, GError **error);

/* Fails with ERROR_MISFIT if the column can't hold the row's value, which has its stand-ins. */
bool mapper_check_value(const Table *table, const Value *row, guint column, GError **error);

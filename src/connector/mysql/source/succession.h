/* Decides whether a table's rows can be followed through its DDL, or must be read again. */
#pragma once

#include "connector/mysql/source/history.h"
#include "connector/mysql/source/lineage.h"
#include "model/revision.h"

/* Sets `intact`, and if so the origins and the fills, for a succession whose `before` is the line's table. */
void my_succession_judge(Succession *succession, const MyLine *line);

/* The history of an intact table from `checkpoint` on. `earlier` is that of the table before. */
MyHistory *my_succession_history(const Succession *succession, const MyLine *line, const MyHistory *earlier,
                                 LogPoint checkpoint);

/* From PostgreSQL to MySQL and MariaDB. PostgreSQL's catalog spells out nearly every conversion. */
#pragma once

#include "sql/translator.h"

extern const Rule postgres_number_rules[], postgres_text_rules[], postgres_time_rules[],
    postgres_json_rules[];

/* Gives text a collation under which only equal strings are equal, as they are on the source. */
const char *postgres_exact_text(Translator *translator, const char *sql);
const char *postgres_text_key(Translator *translator, Term term, Use use);

/* The target has no interval values, so an interval is a count of some unit until it is used. */
Term postgres_interval(Translator *translator, const char *text);
const char *postgres_microseconds(Translator *translator, const Term *interval);

Term postgres_round_fraction(Translator *translator, Term term, int scale);

/* Between instants and local times. */
Term postgres_change_clock(Translator *translator, Term term, Kind kind);

/* From MySQL and MariaDB to PostgreSQL. */
#pragma once

#include "sql/translator.h"

extern const Rule mysql_number_rules[], mysql_text_rules[], mysql_time_rules[], mysql_json_rules[];

/* Rounds a decimal to the digits that the source shows. */
Term mysql_settle(Translator *translator, Term term);

/* Wraps a negative integer around, as MySQL's unsigned arithmetic does. */
Term mysql_unsigned(Translator *translator, Term term);

const char *mysql_text_key(Translator *translator, Term term, Use use);

/* Shortens the fraction of a second as the source does. */
Term mysql_fit_fraction(Translator *translator, Term term, int scale);

/* Conversions */
Term mysql_moment_to_text(Translator *translator, const Call *call);
Term mysql_json_to_number(Translator *translator, const Call *call);

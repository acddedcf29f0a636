/* The transactions that lie before a place, by their global ids. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct MyGtids MyGtids;

/* Reads MySQL's gtid_executed or MariaDB's gtid_binlog_pos. NULL if it has tags, or is malformed. */
MyGtids *my_gtids_parse(const char *text);
void my_gtids_free(MyGtids *gtids);

char *my_gtids_print(const MyGtids *gtids);

void my_gtids_add_mysql(MyGtids *gtids, const uint8_t uuid[16], uint64_t number);
void my_gtids_add_mariadb(MyGtids *gtids, uint32_t domain, uint32_t server, uint64_t number);

bool my_gtids_are_empty(const MyGtids *gtids);
bool my_gtids_have_mysql(const MyGtids *gtids, const uint8_t uuid[16], uint64_t number);
bool my_gtids_have_mariadb(const MyGtids *gtids, uint32_t domain, uint64_t number);

/* Whether MariaDB's gtid_binlog_state, the last id of each server in each domain, has come as far. */
bool my_gtids_within_state(const MyGtids *gtids, const char *state);

/* Appends MySQL's set in the form that COM_BINLOG_DUMP_GTID takes. */
void my_gtids_encode(const MyGtids *gtids, GString *out);

/* Appends a number of `size` bytes, the least significant first. */
void my_append_little(GString *out, uint64_t number, size_t size);

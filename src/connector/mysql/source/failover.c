/* A replica may have logged the same transactions in another order, or others between them. So the new
 * position is the start of the first file with one that the task lacks, and up to the log's present end the
 * stream passes over those that it has. */
#include "connector/mysql/source/failover.h"

#include "connector/mysql/source/history.h"
#include "connector/mysql/source/log.h"
#include "connector/mysql/source/stream.h"

/* MariaDB has no UUID. The stream tells servers with one id apart by their logs. */
char *my_identify(MyConnection *connection, GError **error) {
    return my_query_text(connection, error, "SELECT CONCAT(%L, ' server ', %s, ', database ', DATABASE())",
                         connection->flavor, connection->is_mariadb ? "@@GLOBAL.server_id" : "@@server_uuid");
}

static bool differ_only_in_server(const char *a, const char *b) {
    size_t flavor = strcspn(a, " ") + 1;
    return strncmp(a, b, flavor) == 0 && g_strcmp0(strchr(a, ','), strchr(b, ',')) == 0;
}

static bool refuse(const char *reason, GError **error) {
    fail(error, ERROR_REFUSED, "the source is not the task's own, and can't take over from it: %s", reason);
    return error_hint(error,
                      "point the task at its own source or at a replica that has caught up with it, or "
                      "release the task and run it anew");
}

static bool check_succession(MyConnection *connection, const char *identity, const MyPlace *place,
                             GError **error) {
    g_autofree char *own = my_identify(connection, error);
    if (!own)
        return false;
    if (!differ_only_in_server(own, identity))
        return refuse("it is another database", error);
    if (!place->gtids || my_gtids_are_empty(place->gtids) || !point_reached(place->point, place->gtids_from))
        return refuse("the task's position has no GTIDs by which to find it on another server", error);
    bool holds;
    return my_log_has_seen(connection, place->gtids, &holds, error) &&
           (holds || refuse("its history lacks transactions that the task has applied", error));
}

/* The catalog's history is told in points of the old log. */
static bool needs_history(const Catalog *catalog, const MyPlace *place) {
    LogPoint horizon;
    if (!my_horizon_load(catalog, place, &horizon))
        return false;
    EACH (Table, table, catalog->tables) {
        g_autoptr(MyHistory) history = my_history_load(table);
        if (history->unsettled)
            return true;
    }
    return !point_reached(place->point, horizon);
}

char *my_relocate(MyConnection *connection, const char *identity, const Catalog *catalog,
                  const char *checkpoint, GError **error) {
    g_auto(MyPlace) place = {0};
    g_auto(MyPlace) end = {0};
    if (!my_place_parse(&place, checkpoint, error) ||
        !check_succession(connection, identity, &place, error) || !my_log_end(connection, &end, error))
        return NULL;
    place.has_gap |= needs_history(catalog, &place);
    g_autoptr(GError) problem = NULL;
    if (!my_stream_seek_gtids(&connection->access, &place, &problem) && !error_is(problem, ERROR_GAP)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    place.has_gap |= problem != NULL;
    place.gtids_from = (LogPoint){0};
    g_autofree char *delivered = my_gtids_print(place.gtids);
    g_clear_pointer(&place.repeats, my_gtids_free);
    place.repeats = my_gtids_parse(delivered);
    place.repeats_until = end.point;
    place.failovers++;
    return my_place_print(&place);
}

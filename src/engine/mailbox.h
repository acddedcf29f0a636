/* Requests from verbs to the running task. Each is a JSON object in the task's state, with a "kind" and a
 * "state". The two sides take turns to write it, and the one who asked removes it. */
#pragma once

#define MAILBOX_PREFIX "request/"

/* Done once every table is live and the stream has passed "point" in the log of that "source". */
#define REQUEST_WAIT "wait"
/* Done once a revision that began after it has ended. */
#define REQUEST_REVISE "revise"
/* Done once the "tables" (numbers) have been compared, corrected, and are live again. */
#define REQUEST_RESYNC "resync"
/* Posted, held, advancing (the asker adds "point"), arrived: the stream stands at exactly that point until
 * the request is removed, or for a few seconds at most. */
#define REQUEST_HOLD "hold"
/* Posted with a "timeout", held, begun (by the asker), retired (with "stopped_seconds"). */
#define REQUEST_CUTOVER "cutover"
/* Done once no cutover is under way. */
#define REQUEST_ABORT "abort"

#define STATE_POSTED "posted"
#define STATE_HELD "held"
#define STATE_ADVANCING "advancing"
#define STATE_ARRIVED "arrived"
#define STATE_BEGUN "begun"
#define STATE_RETIRED "retired"
#define STATE_DONE "done"
#define STATE_FAILED "failed" /* With an "error" */

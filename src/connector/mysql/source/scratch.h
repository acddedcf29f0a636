/* The buffers that hold an event never shrink, and a huge row would stay in each of them. */
#pragma once

#include "model/value.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MY_HUGE_BYTES = 1 << 20 };

/* Gives the pages under bytes on the heap back to the system, if they are many. They must not be read again.
 */
static inline void my_discard(Value bytes) {
    if (bytes.size < MY_HUGE_BYTES)
        return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)bytes.data % page;
    madvise((char *)bytes.data + lead, ((size_t)bytes.size - lead) / page * page, MADV_DONTNEED);
}

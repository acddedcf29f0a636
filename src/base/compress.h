/* zstd frames, with a checksum, for what rowlift stores. */
#pragma once

#include "base/error.h"

GBytes *compress_bytes(const void *data, size_t size);
GBytes *decompress_bytes(GBytes *frame, GError **error);

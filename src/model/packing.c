#include "model/packing.h"

#include "base/buffer.h"

enum { KIND_MASK = 3, CASCADES = 4, HAS_OLD_ROW = 8, HAS_NEW_ROW = 16 };

void pack_number(GString *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_append_byte(out, (char)(number | 0x80));
    buffer_append_byte(out, (char)number);
}

bool unpack_number(Value *input, uint64_t *number) {
    *number = 0;
    for (int shift = 0; shift < 64 && input->size > 0; shift += 7) {
        uint8_t byte = (uint8_t)*input->data++;
        input->size--;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

void pack_row(GString *out, const Value *row, guint width) {
    for (guint i = 0; i < width; i++) {
        pack_number(out, (uint64_t)(row[i].size - SIZE_ABSENT));
        if (row[i].size > 0)
            buffer_append(out, row[i].data, (size_t)row[i].size);
    }
}

Value *unpack_row(Value *input, guint width, Arena *arena) {
    Value *row = arena_alloc(arena, width * sizeof *row);
    for (guint i = 0; i < width; i++) {
        uint64_t code;
        if (!unpack_number(input, &code) || code > (uint64_t)(input->size - SIZE_ABSENT))
            return NULL;
        row[i] = (Value){input->data, (int64_t)code + SIZE_ABSENT};
        int64_t taken = MAX(row[i].size, 0);
        *input = (Value){input->data + taken, input->size - taken};
    }
    return row;
}

void pack_change(GString *out, const Change *change) {
    pack_number(out, change->kind | (change->cascades ? CASCADES : 0) | (change->old_row ? HAS_OLD_ROW : 0) |
                         (change->new_row ? HAS_NEW_ROW : 0));
    pack_number(out, (uint64_t)change->table->number);
    pack_number(out, change->point.major);
    pack_number(out, change->point.minor);
    if (change->old_row)
        pack_row(out, change->old_row, change->table->columns->len);
    if (change->new_row)
        pack_row(out, change->new_row, change->table->columns->len);
}

bool unpack_change(Value *input, GHashTable *tables, Arena *arena, Change *change) {
    uint64_t flags, number;
    LogPoint point;
    if (!unpack_number(input, &flags) || !unpack_number(input, &number) ||
        !unpack_number(input, &point.major) || !unpack_number(input, &point.minor))
        return false;
    const Table *table = g_hash_table_lookup(tables, GSIZE_TO_POINTER(number));
    if (!table)
        return false;
    *change =
        (Change){.kind = flags & KIND_MASK, .cascades = flags & CASCADES, .table = table, .point = point};
    if (flags & HAS_OLD_ROW && !(change->old_row = unpack_row(input, table->columns->len, arena)))
        return false;
    return !(flags & HAS_NEW_ROW) || (change->new_row = unpack_row(input, table->columns->len, arena));
}

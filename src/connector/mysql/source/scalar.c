#include "connector/mysql/source/scalar.h"

enum { GROUP_DIGITS = 9, GROUP_BYTES = 4, MOST_DECIMAL_DIGITS = 81, MICRO_DIGITS = 6 };

static const uint32_t power_of_ten[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
static const uint8_t bytes_for_digits[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
static const char hex_digits[] = "0123456789abcdef";

static char *put_digits(char *out, uint64_t number, unsigned count) {
    for (unsigned i = count; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + count;
}

static char *put_part(char *out, char separator, uint64_t number, unsigned count) {
    *out = separator;
    return put_digits(out + 1, number, count);
}

static unsigned digits_size(unsigned digits) {
    return digits / GROUP_DIGITS * GROUP_BYTES + bytes_for_digits[digits % GROUP_DIGITS];
}

unsigned my_decimal_size(unsigned precision, unsigned scale) {
    if (scale > precision || precision > MOST_DECIMAL_DIGITS)
        return 0;
    return digits_size(precision - scale) + digits_size(scale);
}

/* Groups of nine digits, with a short one at either end. The first bit is the sign; a negative number has
 * all its bits inverted. */
char *my_print_decimal(char *out, Cursor *stored, unsigned precision, unsigned scale) {
    Cursor given = cursor_take(stored, my_decimal_size(precision, scale));
    size_t size = cursor_left(&given);
    if (size == 0) {
        stored->broken = true;
        return out;
    }
    bool negative = !(given.at[0] & 0x80);
    uint8_t bytes[SCALAR_TEXT_SIZE];
    for (size_t i = 0; i < size; i++)
        bytes[i] = given.at[i] ^ (negative ? 0xff : 0) ^ (i ? 0 : 0x80);

    char digits[MOST_DECIMAL_DIGITS] = {0};
    Cursor groups = cursor_on(bytes, size);
    unsigned whole = precision - scale, zeros = 0;
    for (unsigned done = 0, count; done < precision; done += count) {
        count =
            done == 0 && whole % GROUP_DIGITS ? whole % GROUP_DIGITS : MIN(precision - done, GROUP_DIGITS);
        put_digits(digits + done, cursor_big(&groups, bytes_for_digits[count]), count);
    }
    while (zeros < precision && digits[zeros] == '0')
        zeros++;
    if (negative && zeros < precision)
        *out++ = '-';
    out = zeros < whole ? mempcpy(out, digits + zeros, whole - zeros) : put_digits(out, 0, 1);
    if (scale)
        *out++ = '.';
    return mempcpy(out, digits + whole, scale);
}

static char *put_date(char *out, uint64_t year, uint64_t month, uint64_t day) {
    return put_part(put_part(put_digits(out, year, 4), '-', month, 2), '-', day, 2);
}

static char *put_clock(char *out, uint64_t hour, uint64_t minute, uint64_t second) {
    return put_part(put_part(put_digits(out, hour, hour > 99 ? 3 : 2), ':', minute, 2), ':', second, 2);
}

static char *put_seconds(char *out, uint64_t seconds) {
    return put_clock(out, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static char *put_fraction(char *out, uint64_t fraction, unsigned digits) {
    return digits ? put_part(out, '.', fraction, digits) : out;
}

static char *put_space(char *out) {
    *out = ' ';
    return out + 1;
}

static char *put_sign(char *out, int64_t number, uint64_t *magnitude) {
    *magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    *out = '-';
    return out + (number < 0);
}

/* Dates count 13 months to the year and 32 days to the month, to leave room for zeros. */
static char *put_counted_date(char *out, uint64_t days) {
    return put_date(out, days / 32 / 13, days / 32 % 13, days % 32);
}

static char *put_bit_clock(char *out, uint64_t bits) {
    return put_clock(out, bits >> 12, bits >> 6 & 63, bits & 63);
}

static char *put_bit_datetime(char *out, uint64_t bits) {
    return put_bit_clock(put_space(put_counted_date(out, bits >> 17)), bits & 0x1ffff);
}

static char *put_timestamp(char *out, uint64_t seconds, uint64_t fraction, unsigned digits) {
    enum { DAY = 86400, JULIAN_1970 = 719163 };
    if (seconds || fraction) {
        GDate date;
        g_date_clear(&date, 1);
        g_date_set_julian(&date, (guint32)(seconds / DAY + JULIAN_1970));
        out = put_date(out, g_date_get_year(&date), g_date_get_month(&date), g_date_get_day(&date));
    } else {
        out = put_date(out, 0, 0, 0);
    }
    return put_fraction(put_seconds(put_space(out), seconds % DAY), fraction, digits);
}

unsigned my_temporal_size(StoredType type, unsigned digits) {
    static const uint8_t old_datetime[] = {8, 6, 6, 7, 7, 7, 8}, old_time[] = {3, 4, 4, 5, 5, 5, 6};
    switch (type) {
    case STORED_OLD_DATETIME: return old_datetime[digits];
    case STORED_OLD_TIME: return old_time[digits];
    case STORED_OLD_TIMESTAMP:
    case STORED_TIMESTAMP: return 4 + bytes_for_digits[digits];
    case STORED_DATETIME: return 5 + bytes_for_digits[digits];
    case STORED_TIME: return 3 + bytes_for_digits[digits];
    default: return 3;
    }
}

/* MySQL before 5.6 wrote decimal digits. MariaDB before 10.1 counted in units of the last digit. */
static char *print_old_temporal(char *out, Cursor *stored, StoredType type, unsigned digits) {
    enum { DAY = 86400, TIME_ZERO = 839 * 3600 };
    unsigned size = my_temporal_size(type, digits), unit = power_of_ten[digits];
    uint64_t number;
    if (type == STORED_OLD_TIMESTAMP) {
        number = digits ? cursor_big(stored, 4) : cursor_little(stored, 4);
        return put_timestamp(out, number, cursor_big(stored, size - 4), digits);
    }
    if (type == STORED_OLD_TIME) {
        int64_t time = digits ? (int64_t)cursor_big(stored, size) - (int64_t)TIME_ZERO * unit
                              : cursor_signed(stored, size);
        out = put_sign(out, time, &number);
    } else if (digits) {
        number = cursor_big(stored, size);
        out = put_space(put_counted_date(out, number / unit / DAY));
        number %= (uint64_t)unit * DAY;
    } else {
        number = cursor_little(stored, size);
        uint64_t date = number / 1000000;
        out = put_space(put_date(out, date / 10000, date / 100 % 100, date % 100));
        number %= 1000000;
    }
    return digits ? put_fraction(put_seconds(out, number / unit), number % unit, digits)
                  : put_clock(out, number / 10000, number / 100 % 100, number % 100);
}

char *my_print_temporal(char *out, Cursor *stored, StoredType type, unsigned digits) {
    /* A fraction is stored with an even number of digits. */
    unsigned fraction_size = bytes_for_digits[digits], spare = power_of_ten[digits % 2];
    uint64_t number;
    switch (type) {
    case STORED_DATE:
        number = cursor_little(stored, 3);
        return put_date(out, number >> 9, number >> 5 & 15, number & 31);
    case STORED_TIMESTAMP:
        number = cursor_big(stored, 4);
        return put_timestamp(out, number, cursor_big(stored, fraction_size) / spare, digits);
    case STORED_DATETIME:
        out = put_bit_datetime(out, cursor_big(stored, 5) & 0x7fffffffff);
        return put_fraction(out, cursor_big(stored, fraction_size) / spare, digits);
    case STORED_TIME: {
        unsigned shift = 8 * fraction_size;
        out = put_sign(out, (int64_t)cursor_big(stored, 3 + fraction_size) - (INT64_C(0x800000) << shift),
                       &number);
        return put_fraction(put_bit_clock(out, number >> shift), (number & ((1U << shift) - 1)) / spare,
                            digits);
    }
    default: return print_old_temporal(out, stored, type, digits);
    }
}

char *my_print_packed_temporal(char *out, int64_t packed, bool has_date, bool has_time) {
    uint64_t number;
    out = put_sign(out, packed, &number);
    if (!has_time)
        return put_counted_date(out, number >> 41);
    out = has_date ? put_bit_datetime(out, number >> 24) : put_bit_clock(out, number >> 24);
    return put_fraction(out, number & 0xffffff, MICRO_DIGITS);
}

char *my_print_uuid(char *out, const uint8_t bytes[16]) {
    for (int i = 0; i < 16; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *out++ = '-';
        *out++ = hex_digits[bytes[i] >> 4];
        *out++ = hex_digits[bytes[i] & 15];
    }
    return out;
}

char *my_print_inet4(char *out, const uint8_t bytes[4]) {
    for (int i = 0; i < 4; i++) {
        out += format_unsigned(out, bytes[i]);
        *out++ = '.';
    }
    return out - 1;
}

/* Unlike inet_ntop, MariaDB also shortens a single zero group. */
char *my_print_inet6(char *out, const uint8_t bytes[16]) {
    unsigned groups[8];
    int gap = -1, gap_size = 0;
    for (int i = 0, run = 0; i < 8; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        run = groups[i] ? 0 : run + 1;
        if (run > gap_size) {
            gap = i + 1 - run;
            gap_size = run;
        }
    }
    for (int i = 0; i < 8; i++) {
        if (i == gap) {
            out = i ? mempcpy(out, ":", 1) : mempcpy(out, "::", 2);
            i += gap_size - 1;
            continue;
        }
        if (i == 6 && gap == 0 && (gap_size == 6 || (gap_size == 5 && groups[5] == 0xffff)))
            return my_print_inet4(out, bytes + 12);
        for (int shift = 12; shift >= 0; shift -= 4)
            if (groups[i] >> shift || shift == 0)
                *out++ = hex_digits[groups[i] >> shift & 15];
        if (i < 7)
            *out++ = ':';
    }
    return out;
}

#include "plan/units.h"

#include "base/error.h"
#include "base/number.h"
#include "weft/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static struct quantity with_unit(double value, const char *unit) {
    struct quantity text;
    uint64_t tenths = (uint64_t)(fmin(value, 1e15) * 10 + 0.5);
    if (tenths >= 1000 || tenths % 10 == 0)
        snprintf(text.string, sizeof text.string, "%" PRIu64 " %s", (tenths + 5) / 10, unit);
    else
        snprintf(text.string, sizeof text.string, "%u.%u %s", (unsigned)(tenths / 10),
                 (unsigned)(tenths % 10), unit);
    return text;
}

struct quantity in_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    return with_unit(value, units[unit]);
}

struct quantity in_seconds(double seconds) {
    return seconds >= 600    ? with_unit(seconds / 60, "min")
           : seconds >= 1    ? with_unit(seconds, "s")
           : seconds >= 1e-3 ? with_unit(seconds * 1e3, "ms")
                             : with_unit(seconds * 1e6, "us");
}

struct quantity in_digits(uint64_t count) {
    struct quantity text = {""};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count), at = 0;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            text.string[at++] = ',';
        text.string[at++] = digits[i];
    }
    return text;
}

/* 0 for what is no unit. */
static double bytes_in_unit(const char *unit) {
    static const char prefixes[] = "kKmMgGtT";
    if (!*unit || !strcasecmp(unit, "B"))
        return 1;
    const char *prefix = strchr(prefixes, *unit++);
    if (!prefix)
        return 0;
    ptrdiff_t power = (prefix - prefixes) / 2 + 1;
    if (!strcasecmp(unit, "B"))
        return pow(1000, (double)power);
    return !*unit || !strcasecmp(unit, "iB") ? pow(1024, (double)power) : 0;
}

weft_status weft_size_parse(const char *text, uint64_t *out_size) {
    REQUIRE(text);
    REQUIRE(out_size);
    char *end;
    double number = number_parse(text, &end);
    bool is_plain = end > text && end == text + strspn(text, "0123456789.");
    double unit = bytes_in_unit(end + strspn(end, " "));
    if (!is_plain || !unit)
        return FAIL(WEFT_ERROR_ARGUMENT, "'%s' is not a size, such as 4096, 512MiB or 2G", text);
    if (number * unit >= 0x1p64)
        return FAIL(WEFT_ERROR_ARGUMENT, "'%s' is more bytes than 64 bits can count", text);
    *out_size = (uint64_t)(number * unit);
    return WEFT_OK;
}

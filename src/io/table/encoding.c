#include "io/table/encoding.h"

#include "base/error.h"
#include "base/source.h"
#include "io/table/row.h"

#include <string.h>

static uint32_t point_of_latin(unsigned char byte) {
    static const uint16_t windows[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    return byte >= 0x80 && byte < 0xa0 ? windows[byte - 0x80] : byte;
}

static char *put_utf8(char *to, uint32_t point) {
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(following ? 0xff80 >> following | point >> 6 * following : point);
    while (following--)
        *to++ = (char)(0x80 | (point >> 6 * following & 0x3f));
    return to;
}

/* utf8_decode() for text that no NUL follows. */
static unsigned get_utf8(const char *at, size_t left, uint32_t *point) {
    char last[5] = "";
    return utf8_decode(left < 4 ? memcpy(last, at, left) : at, point);
}

bool is_utf8(const char *bytes, size_t size) {
    uint32_t point;
    for (size_t at = 0, step; at < size; at += step)
        if (!(step = get_utf8(bytes + at, size - at, &point)))
            return false;
    return true;
}

char *copy_as_utf8(char *to, const char *bytes, size_t size) {
    if (is_utf8(bytes, size))
        return (char *)memcpy(to, bytes, size) + size;
    for (size_t at = 0; at < size; at++)
        to = put_utf8(to, point_of_latin((unsigned char)bytes[at]));
    return to;
}

void narrow_to_latin(char *text) {
    char *to = text;
    while (*text) {
        uint32_t point;
        unsigned size = utf8_decode(text, &point), byte = 0xff;
        while (byte && point_of_latin((unsigned char)byte) != point)
            byte--;
        *to++ = byte ? (char)byte : '?';
        text += MAX(size, 1);
    }
    *to = '\0';
}

static uint32_t get_unit(const char *at, enum encoding encoding) {
    bool big = encoding == ENCODING_UTF16_BIG;
    return (uint32_t)(unsigned char)at[!big] << 8 | (unsigned char)at[big];
}

static char *put_unit(char *to, uint32_t unit, enum encoding encoding) {
    bool big = encoding == ENCODING_UTF16_BIG;
    to[!big] = (char)(unit >> 8);
    to[big] = (char)unit;
    return to + 2;
}

static weft_status spool_utf16(const struct file_contents *contents, const char *path,
                               enum encoding encoding, struct file_spool *spool) {
    enum { STEP = 1 << 14, DROP_EVERY = 4 << 20 };
    char text[STEP / 2 * 3 + 4];
    for (size_t at = 0, dropped = 0; at < contents->size;) {
        char *to = text;
        for (size_t end = MIN(at + STEP, contents->size); at < end; at += 2) {
            uint32_t point = get_unit(contents->bytes + at, encoding);
            if (point >> 11 == 0xd800 >> 11) {
                uint32_t low =
                    (at += 2) < contents->size ? get_unit(contents->bytes + at, encoding) : 0;
                if (point >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
                    return FAIL(WEFT_ERROR_FILE,
                                "%s: the UTF-16 text has half a character at byte %zu", path,
                                at - 2);
                point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
            }
            to = put_utf8(to, point);
        }
        TRY(file_spool_write(spool, text, (size_t)(to - text)));
        if (contents->mapped && at - dropped >= DROP_EVERY) {
            file_drop_behind(contents->bytes, dropped, at);
            dropped = at;
        }
    }
    return WEFT_OK;
}

static bool starts_with(const struct file_contents *contents, const char *bytes, size_t size) {
    return contents->size >= size && !memcmp(contents->bytes, bytes, size);
}

static weft_status refuse_other_formats(const struct file_contents *contents, const char *path) {
    static const struct {
        const char *magic;
        size_t size;
        const char *advice;
    } formats[] = {
        {"PK\3\4", 4, "a workbook or a zip archive: export the sheet as CSV, or unpack it"},
        {"\xd0\xcf\x11\xe0", 4, "an Excel workbook: export the sheet as CSV"},
        {"\x1f\x8b", 2, "compressed with gzip: unpack it, or pipe it in through zcat"},
        {"\x28\xb5\x2f\xfd", 4, "compressed with zstd: unpack it, or pipe it in through zstdcat"},
        {"PAR1\x15", 5, "a Parquet file, not CSV"},
        {"\x93NUMPY", 6, "a .npy file, not a table"},
        {"\xff\xfe\0\0", 4, "UTF-32: save it as UTF-8"},
        {"\0\0\xfe\xff", 4, "UTF-32: save it as UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (starts_with(contents, formats[i].magic, formats[i].size))
            return FAIL(WEFT_ERROR_FILE, "%s: it is %s", path, formats[i].advice);
    return WEFT_OK;
}

/* With no byte order mark, UTF-16 shows in the zero halves of its digits and delimiters. */
static enum encoding find_encoding(const struct file_contents *contents) {
    size_t zeros[2] = {0}, size = MIN(contents->size, 4096);
    for (size_t at = 0; at < size; at++)
        zeros[at % 2] += !contents->bytes[at];
    if (starts_with(contents, "\xff\xfe", 2))
        return ENCODING_UTF16_LITTLE;
    if (starts_with(contents, "\xfe\xff", 2))
        return ENCODING_UTF16_BIG;
    if (MAX(zeros[0], zeros[1]) <= size / 8 + 4 * MIN(zeros[0], zeros[1]))
        return ENCODING_BYTES;
    return zeros[1] > zeros[0] ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
}

/* Some exports pad their cells with NULs, but not their first line. */
static bool starts_as_text(const struct file_contents *contents) {
    const char *start = contents->bytes, *end = next_line(start, start + MIN(contents->size, 4096));
    return !memchr(start, '\0', (size_t)(end - start));
}

weft_status encoding_decode(struct file_contents *contents, const char *path,
                            enum encoding *out_encoding) {
    TRY(refuse_other_formats(contents, path));
    *out_encoding = find_encoding(contents);
    if (*out_encoding == ENCODING_BYTES)
        return starts_as_text(contents)
                   ? WEFT_OK
                   : FAIL(WEFT_ERROR_FILE, "%s: it is binary data, not a table", path);
    if (contents->size % 2)
        return FAIL(WEFT_ERROR_FILE, "%s: the UTF-16 text is truncated: it has an odd size", path);
    struct file_contents wide = *contents;
    struct file_spool spool = {0};
    weft_status status =
        file_spool_end(&spool, spool_utf16(&wide, path, *out_encoding, &spool), contents);
    file_release(&wide);
    return status;
}

bool encoding_encode(struct block *block, enum encoding encoding) {
    if (encoding == ENCODING_BYTES)
        return true;
    char *start = block_reserve(block, 2 * block->size), *to = start;
    if (!start)
        return false;
    for (size_t at = 0; at < block->size;) {
        uint32_t point;
        unsigned size = get_utf8(block->bytes + at, block->size - at, &point);
        at += MAX(size, 1);
        if (point >= 0x10000)
            to = put_unit(to, 0xd800 | (point - 0x10000) >> 10, encoding);
        to = put_unit(to, point >= 0x10000 ? 0xdc00 | (point & 0x3ff) : point, encoding);
    }
    block->size = (size_t)(to - start);
    memmove(block->bytes, start, block->size);
    return true;
}

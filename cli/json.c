#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void start_item(struct json *json, const char *key) {
    if (json->depth)
        printf("%s\n%*s", json->after_item ? "," : "", 2 * json->depth, "");
    if (key)
        printf("\"%s\": ", key);
    json->after_item = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    start_item(json, key);
    putchar(bracket);
    json->depth++;
    json->after_item = false;
}

void json_close(struct json *json, char bracket) {
    json->depth--;
    if (json->after_item)
        printf("\n%*s", 2 * json->depth, "");
    printf("%c%s", bracket, json->depth ? "" : "\n");
    json->after_item = true;
}

/* The bytes of the UTF-8 character at `at`, or 0: a file name may hold any bytes. */
static int character_size(const unsigned char *at) {
    if (at[0] < 0x80)
        return 1;
    int size = at[0] < 0xc2 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf5 ? 4 : 0;
    unsigned least = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    unsigned most = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < size; i++, least = 0x80, most = 0xbf)
        if (at[i] < least || at[i] > most)
            return 0;
    return size;
}

void json_string(struct json *json, const char *key, const char *value) {
    start_item(json, key);
    if (!value) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)value; *at;) {
        int size = character_size(at);
        if (*at == '"' || *at == '\\' || *at == '\n')
            printf("\\%c", *at == '\n' ? 'n' : *at);
        else if (*at < ' ' || !size)
            printf("\\u%04x", size ? *at : 0xfffd);
        else
            fwrite(at, 1, (size_t)size, stdout);
        at += size ? size : 1;
    }
    putchar('"');
}

void json_number(struct json *json, const char *key, uint64_t value) {
    start_item(json, key);
    printf("%" PRIu64, value);
}

void json_signed(struct json *json, const char *key, int64_t value) {
    start_item(json, key);
    printf("%" PRId64, value);
}

void json_real(struct json *json, const char *key, double value) {
    start_item(json, key);
    if (isfinite(value))
        printf("%.6g", value);
    else
        fputs("null", stdout);
}

void json_bool(struct json *json, const char *key, bool value) {
    start_item(json, key);
    fputs(value ? "true" : "false", stdout);
}

void json_diagnostic(struct json *json, const weft_diagnostic *diagnostic) {
    static const char *const severities[] = {[WEFT_SEVERITY_ERROR] = "error",
                                             [WEFT_SEVERITY_WARNING] = "warning",
                                             [WEFT_SEVERITY_INFO] = "info"};
    json_string(json, "severity", severities[diagnostic->severity]);
    json_string(json, "file", diagnostic->file);
    json_number(json, "line", diagnostic->line);
    json_number(json, "column", diagnostic->column);
    json_number(json, "offset", diagnostic->offset);
    json_number(json, "length", diagnostic->length);
    json_string(json, "message", diagnostic->message);
    json_string(json, "notes", diagnostic->notes);
}

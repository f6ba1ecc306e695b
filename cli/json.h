/* Indented JSON on standard output. `key` is NULL for an item of a list and for the root. */
#ifndef WEFT_CLI_JSON_H
#define WEFT_CLI_JSON_H

#include <weft/core.h>

/* All zero is the start of a document. */
struct json {
    int depth;
    bool after_item;
};

/* `bracket` is one of "{[" to open, and one of "}]" to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* A NULL string is null. */
void json_string(struct json *json, const char *key, const char *value);
void json_number(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
void json_real(struct json *json, const char *key, double value); /* null unless it is finite */
void json_bool(struct json *json, const char *key, bool value);

/* Its fields, in the object that is open. */
void json_diagnostic(struct json *json, const weft_diagnostic *diagnostic);

#endif

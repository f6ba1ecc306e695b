/* A small table of measurements, printed for people or as JSON. */
#ifndef WEFT_CLI_SHEET_H
#define WEFT_CLI_SHEET_H

#include "json.h"

#include <stddef.h>

enum { SHEET_COLUMNS = 6, SHEET_ROWS = 12 };

struct sheet {
    const char *key; /* in JSON */
    const char *title;
    const char *unit;
    const char *row_key;                /* what the rows' numbers count; NULL if there is one row */
    const char *columns[SHEET_COLUMNS]; /* keys in JSON, with spaces for people */
    size_t row_count;
    struct sheet_row {
        uint64_t number;
        double values[SHEET_COLUMNS];
    } rows[SHEET_ROWS];
};

/* Returns the new row's values. */
double *sheet_add_row(struct sheet *sheet, uint64_t number);

void sheet_print(const struct sheet *sheet);
void sheet_print_json(const struct sheet *sheet, struct json *json);

#endif

#include "sheet.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

double *sheet_add_row(struct sheet *sheet, uint64_t number) {
    struct sheet_row *row = &sheet->rows[sheet->row_count++];
    row->number = number;
    return row->values;
}

static size_t column_count(const struct sheet *sheet) {
    size_t count = 0;
    while (count < SHEET_COLUMNS && sheet->columns[count])
        count++;
    return count;
}

static int width_of(const char *key) {
    return 2 + (strlen(key) > 8 ? (int)strlen(key) : 8);
}

static void print_heading(const char *key) {
    printf("%*s", width_of(key) - (int)strlen(key), "");
    for (const char *at = key; *at; at++)
        putchar(*at == '_' ? ' ' : *at);
}

void sheet_print(const struct sheet *sheet) {
    printf("\n%s, in %s\n", sheet->title, sheet->unit);
    if (sheet->row_key)
        print_heading(sheet->row_key);
    for (size_t column = 0; column < column_count(sheet); column++)
        print_heading(sheet->columns[column]);
    putchar('\n');
    for (const struct sheet_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        if (sheet->row_key)
            printf("%*" PRIu64, width_of(sheet->row_key), row->number);
        for (size_t column = 0; column < column_count(sheet); column++) {
            double value = row->values[column];
            int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
            printf("%*.*f", width_of(sheet->columns[column]), decimals, value);
        }
        putchar('\n');
    }
}

void sheet_print_json(const struct sheet *sheet, struct json *json) {
    json_open(json, sheet->key, '{');
    json_string(json, "unit", sheet->unit);
    json_open(json, "rows", '[');
    for (const struct sheet_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        json_open(json, NULL, '{');
        if (sheet->row_key)
            json_number(json, sheet->row_key, row->number);
        for (size_t column = 0; column < column_count(sheet); column++)
            json_real(json, sheet->columns[column], row->values[column]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

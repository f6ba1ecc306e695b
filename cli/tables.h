/* Opening the tables that commands take. */
#ifndef WEFT_CLI_TABLES_H
#define WEFT_CLI_TABLES_H

#include "arguments.h"

#define TABLE_OPTIONS                                                                              \
    (TAKES(DELIMITER) | TAKES(DECIMAL) | TAKES(HEADER) | TAKES(LINES) | TAKES(MISSING))

bool has_table_extension(const char *path);

/* "-" is standard input. `expected` are the columns that the command will look for. */
weft_table *open_table(const struct arguments *arguments, const char *path, struct words expected);

/* Adds the columns to a copy of `source`, or if that is NULL, makes a table of them alone. */
void write_table(weft_writer *writer, const char *path, weft_table *source,
                 const weft_operand *columns, size_t count);

#endif

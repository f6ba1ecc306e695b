#include "tables.h"

#include <string.h>

bool has_table_extension(const char *path) {
    return has_extension(path, ".csv") || has_extension(path, ".tsv");
}

/* A character, or a word for one. 0 if the option is not given. */
static char read_character(const char *text, const char *complaint) {
    static const struct {
        const char *word;
        char character;
    } words[] = {{"tab", '\t'},  {"\\t", '\t'},  {"space", ' '},
                 {"comma", ','}, {"point", '.'}, {"semicolon", ';'}};
    if (!text || !text[1])
        return text ? text[0] : 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (!strcmp(text, words[i].word))
            return words[i].character;
    fail_usage("%s, not '%s'", complaint, text);
}

static bool read_line(const char **text, uint64_t *out_line) {
    return read_count(text, out_line) && *out_line > 0;
}

static void read_header(const char *text, weft_table_options *options) {
    const char *at = text;
    options->no_header = text && !strcmp(text, "none");
    if (text && !options->no_header && (!read_line(&at, &options->header_line) || *at))
        fail_usage("--header needs a line from 1, or none, not '%s'", text);
}

static void read_lines(const char *text, weft_table_options *options) {
    const char *at = text;
    if (text && !((*at == ':' || read_line(&at, &options->first_line)) && *at++ == ':' &&
                  (!*at || read_line(&at, &options->last_line)) && !*at))
        fail_usage("--lines needs FIRST:LAST, FIRST: or :LAST, counted from 1, not '%s'", text);
}

weft_table *open_table(const struct arguments *arguments, const char *path, struct words expected) {
    weft_table_options options = {
        .struct_size = sizeof options,
        .expected = expected.items,
        .expected_count = expected.count,
        .delimiter = read_character(option_value(arguments, OPTION_DELIMITER),
                                    "--delimiter needs one character, tab or space"),
        .decimal_mark = read_character(option_value(arguments, OPTION_DECIMAL),
                                       "--decimal needs point or comma"),
        .missing = arguments->options[OPTION_MISSING].items,
        .missing_count = arguments->options[OPTION_MISSING].count,
    };
    read_header(option_value(arguments, OPTION_HEADER), &options);
    read_lines(option_value(arguments, OPTION_LINES), &options);
    weft_table *table;
    weft_status status = weft_table_open(strcmp(path, "-") ? path : "/dev/stdin", &options, &table);
    if (status == WEFT_ERROR_ARGUMENT)
        fail_usage("%s", weft_last_error());
    require(status);
    return table;
}

void write_table(weft_writer *writer, const char *path, weft_table *source,
                 const weft_operand *columns, size_t count) {
    char delimiter = has_extension(path, ".tsv") ? '\t' : ',';
    require(weft_writer_add_table(
        writer, path, columns, count,
        WEFT_OPTIONS(weft_table_file_options, .source = source, .delimiter = delimiter)));
}

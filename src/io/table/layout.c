/* Finding a table's delimiter and header from its first rows.
 *
 * A wrong choice here does not give wrong numbers: the survey holds every row against the width,
 * and columns are found by the names in the row that is taken for the header. */
#include "io/table/table.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum { SAMPLE_ROWS = 256, SAMPLE_BYTES = 256 << 10, FURTHEST_LOOK = 16 << 20, MOST_EXPECTED = 64 };

/* A row that is not blank. */
struct sampled {
    const char *start;
    size_t count, filled;
    size_t texts, numbers;
    int matches; /* how many of the expected names it has */
    bool after_blank, is_comment;
};

struct sample {
    struct sampled rows[SAMPLE_ROWS];
    size_t count;
    size_t usual_width, greatest_width; /* of the rows with numbers, if there are any */
};

/* The table as one delimiter would have it. */
struct layout {
    char delimiter;
    const char *header, *body;
    size_t width;
    int matches;
    bool header_fits;
    double numeric_share;
};

static uint64_t expected_in(const weft_table_options *options, struct cell cell) {
    uint64_t found = 0;
    for (size_t i = 0; i < MIN(options->expected_count, MOST_EXPECTED); i++)
        found |= (uint64_t)header_cell_resembles(cell, options->expected[i]) << i;
    return found;
}

static struct sampled sample_row(const weft_table *table, struct splitter *splitter) {
    struct sampled row = {.start = splitter->at, .is_comment = *splitter->at == '#'};
    /* NumPy writes a header as a comment. */
    if (row.is_comment && splitter->delimiter == ' ')
        row.start = ++splitter->at;
    uint64_t found = 0;
    const char *bad_quote = NULL;
    for (bool more = true; more;) {
        struct cell cell;
        more = split_cell(splitter, &cell, &bad_quote);
        row.count++;
        if (!cell_size(cell))
            continue;
        row.filled = row.count;
        unsigned traits = value_of_cell(cell).traits;
        row.texts += (traits & TRAIT(TEXT)) != 0;
        row.numbers += (traits & (TRAITS_OF_NUMBERS | TRAIT(BOOL))) != 0;
        found |= expected_in(&table->options, cell);
    }
    splitter->at = next_line(splitter->at, splitter->end);
    row.matches = __builtin_popcountll(found);
    return row;
}

static bool looks_like_data(const struct sampled *row) {
    return row->numbers && !row->is_comment;
}

static void find_widths(struct sample *sample) {
    bool any_data = false;
    for (size_t i = 0; i < sample->count; i++)
        any_data |= looks_like_data(&sample->rows[i]);
    size_t most_votes = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled *row = &sample->rows[i];
        if (any_data && !looks_like_data(row))
            continue;
        size_t votes = 0;
        for (size_t j = i; j < sample->count; j++)
            votes += sample->rows[j].filled == row->filled &&
                     looks_like_data(&sample->rows[j]) == looks_like_data(row);
        if (votes > most_votes || (votes == most_votes && row->filled > sample->usual_width)) {
            most_votes = votes;
            sample->usual_width = row->filled;
        }
        sample->greatest_width = MAX(sample->greatest_width, row->count);
    }
}

static void take_sample(const weft_table *table, const char *start, char delimiter,
                        struct sample *sample) {
    struct splitter splitter = {start, start + MIN(table->body_end - start, FURTHEST_LOOK),
                                delimiter};
    *sample = (struct sample){0};
    for (bool after_blank = false; splitter.at < splitter.end && sample->count < SAMPLE_ROWS &&
                                   (splitter.at - start < SAMPLE_BYTES || sample->count < 8);) {
        struct sampled row = sample_row(table, &splitter);
        row.after_blank = after_blank;
        after_blank = !row.filled;
        if (row.filled)
            sample->rows[sample->count++] = row;
    }
    find_widths(sample);
}

static bool fits(const struct sample *sample, const struct sampled *row) {
    return row->count >= sample->usual_width && row->filled <= sample->greatest_width;
}

#define PREFER(a, b)                                                                               \
    do {                                                                                           \
        if ((a) != (b))                                                                            \
            return (a) > (b) ? 1 : -1;                                                             \
    } while (0)

/* Positive if `a` is more like a header than `b`, which is above it. */
static int compare_headers(const struct sample *sample, const struct sampled *a,
                           const struct sampled *b) {
    PREFER(a->matches, b->matches);
    PREFER(fits(sample, a), fits(sample, b));
    PREFER(!a->is_comment, !b->is_comment);
    PREFER(!a->numbers, !b->numbers);
    /* Of two that have the names, the lower is data that happens to spell them. */
    PREFER(a->matches ? 0 : a->texts, b->matches ? 0 : b->texts);
    return a == b + 1 && a->after_blank && a->texts >= b->texts;
}

static const struct sampled *find_header(const weft_table *table, const struct sample *sample) {
    if (table->options.no_header)
        return NULL;
    if (table->options.header_line)
        return sample->rows;
    const struct sampled *best = NULL;
    size_t full_rows = 0;
    for (const struct sampled *row = sample->rows; row < sample->rows + sample->count; row++) {
        /* Once rows of data have followed a header, it takes more to show that it was a title. */
        bool is_open = !best || !full_rows;
        bool may_be = row->numbers ? row->matches && is_open
                                   : row->matches || (row->texts && (is_open || row->after_blank));
        if (may_be && (!best || compare_headers(sample, row, best) > 0))
            best = row;
        full_rows += looks_like_data(row) && row->filled >= sample->usual_width;
    }
    return best && (best->matches || best->count >= sample->usual_width) ? best : NULL;
}

static int count_numbered_names(const weft_table_options *options, size_t width) {
    int count = 0;
    for (size_t column = 0; column < MIN(width, MOST_EXPECTED); column++) {
        struct excerpt name = column_number_name(column);
        count += expected_in(options, cell_of_string(name.string)) != 0;
    }
    return count;
}

static struct layout try_delimiter(const weft_table *table, const char *start, char delimiter) {
    struct sample sample;
    take_sample(table, start, delimiter, &sample);
    struct layout layout = {delimiter};
    if (!sample.count)
        return layout;
    const struct sampled *header = find_header(table, &sample), *first = sample.rows;
    const struct sampled *end = sample.rows + sample.count;
    if (header) {
        layout = (struct layout){delimiter,     header->start,   NULL,
                                 header->count, header->matches, fits(&sample, header)};
        first = header + 1;
    } else {
        while (!table->options.no_header && first + 1 < end &&
               (first->is_comment || (first->texts && !first->numbers)))
            first++;
        layout.body = table->options.no_header ? start : first->start;
        layout.width = sample.greatest_width;
        layout.matches = count_numbered_names(&table->options, layout.width);
    }
    size_t numbers = 0, cells = 0;
    for (const struct sampled *row = first; row < end; row++) {
        numbers += row->numbers;
        cells += row->numbers + row->texts;
    }
    layout.numeric_share = (double)numbers / (double)MAX(cells, 1);
    return layout;
}

static int compare_layouts(const struct layout *a, const struct layout *b) {
    PREFER(a->matches, b->matches);
    PREFER(a->numeric_share > 0, b->numeric_share > 0);
    PREFER(a->header_fits, b->header_fits);
    PREFER(a->numeric_share, b->numeric_share);
    PREFER(a->width, b->width);
    return 0;
}

static weft_status choose_delimiter(const weft_table *table, const char *start,
                                    struct layout *best) {
    const char *extension = strrchr(table->path, '.');
    const char *delimiters = extension && !strcmp(extension, ".tsv") ? "\t,;|" : ",;\t|";
    char rival = 0;
    *best = try_delimiter(table, start, *delimiters);
    while (*++delimiters) {
        struct layout layout = try_delimiter(table, start, *delimiters);
        int order = compare_layouts(&layout, best);
        if (order >= 0)
            rival = order == 0 && layout.width > 1 ? layout.delimiter : 0;
        if (order > 0)
            *best = layout;
    }
    if (rival)
        return FAIL(WEFT_ERROR_FILE,
                    "%s: the cells could be separated by %s or by %s: say which with --delimiter",
                    table->path, delimiter_name(best->delimiter), delimiter_name(rival));
    /* Spaces are common within cells, so they come last. */
    if (best->width == 1 || best->numeric_share == 0) {
        struct layout spaced = try_delimiter(table, start, ' ');
        if (compare_layouts(&spaced, best) > 0 &&
            (spaced.numeric_share > 0 || spaced.matches > best->matches))
            *best = spaced;
    }
    return WEFT_OK;
}

/* Excel takes a first line such as sep=; for the delimiter. Moves past one. */
static char read_declaration(const char **at, const char *end) {
    const char *next = next_line(*at, end), *text = *at + (next > *at && **at == '"');
    if (next - text < 5 || !cell_resembles((struct cell){text, text + 4}, "sep=") ||
        !strchr(",;\t|: ", text[4]) || !text[4])
        return 0;
    *at = next;
    return text[4];
}

static weft_status find_sample_start(weft_table *table, const char **start, char *out_declared) {
    const weft_table_options *options = &table->options;
    table->body_end = options->last_line && options->last_line < UINT64_MAX
                          ? table_find_line(table, options->last_line + 1)
                          : table->end;
    *start = table->start;
    *out_declared = read_declaration(start, table->body_end);
    uint64_t line = options->no_header ? options->first_line : options->header_line;
    if (!line)
        return WEFT_OK;
    *start = table_find_line(table, line);
    if (*start >= table->body_end)
        return FAIL(WEFT_ERROR_FILE, "%s: the table ends before line %" PRIu64, table->path, line);
    return WEFT_OK;
}

static weft_status take_header(weft_table *table) {
    struct splitter splitter = {table->header, table->body_end, table->info.delimiter};
    struct row row = split_row(&splitter, NULL, 0);
    if (row.bad_quote)
        return table_fail_quote(table, row.bad_quote);
    table->body = splitter.at;
    table->width = row.count;
    table->info.column_count = row.filled;
    table->info.header_line = table_line_of(table, table->header);
    return WEFT_OK;
}

weft_status table_find_layout(weft_table *table) {
    const char *start;
    char declared;
    TRY(find_sample_start(table, &start, &declared));
    struct layout layout;
    if (table->options.delimiter || declared)
        layout = try_delimiter(table, start,
                               table->options.delimiter ? table->options.delimiter : declared);
    else
        TRY(choose_delimiter(table, start, &layout));
    if (!layout.width)
        return FAIL(WEFT_ERROR_FILE, "%s: the table is empty", table->path);
    table->info.delimiter = layout.delimiter;
    table->header = layout.header;
    table->body = layout.body;
    table->width = layout.width;
    if (table->header)
        TRY(take_header(table));
    if (table->options.first_line) {
        const char *first = table_find_line(table, table->options.first_line);
        table->body = MIN(MAX(table->body, first), table->body_end);
    }
    return WEFT_OK;
}

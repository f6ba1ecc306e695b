#include "plan/report.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "plan/units.h"

#include <string.h>

struct addition {
    struct report *report;
    const weft_step_info *step;
};

static uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a + MIN(b, UINT64_MAX - a);
}

static void add(void *context) {
    const struct addition *addition = context;
    struct report *report = addition->report;
    struct arena *arena = &report->arena;
    weft_step_info *step = arena_copy(arena, addition->step, sizeof *step);
    step->label = arena_string(arena, step->label);
    step->device = arena_string(arena, step->device);
    step->reason = arena_string(arena, step->reason);
    LIST_PUSH(arena, &report->steps, step);

    weft_plan_info *info = &report->info;
    info->step_count = report->steps.count;
    info->steps = report->steps.items;
    ++*(step->decision <= WEFT_ON_GPU_IN_CHUNKS ? &info->gpu_steps : &info->cpu_steps);
    info->workgroups = add_saturating(info->workgroups, step->workgroups);
    info->bytes_moved = add_saturating(info->bytes_moved, step->uploaded + step->downloaded);
    info->peak_memory = MAX(info->peak_memory, step->memory);
    info->seconds += step->seconds;
    info->setup_seconds += step->setup_seconds;
}

weft_status report_add(struct report *report, const weft_step_info *step) {
    return arena_run(&report->arena, add, &(struct addition){report, step});
}

void report_clear(struct report *report) {
    arena_free(&report->arena);
    *report = (struct report){0};
}

enum { TEXT_COLUMNS = 3, COLUMNS = 8 };

struct row {
    const char *cells[COLUMNS];
};

struct table {
    struct arena arena;
    struct text text;
    const weft_plan_info *info;
    size_t widths[COLUMNS];
};

/* In code points. */
static size_t width_of(const char *string) {
    size_t width = 0;
    for (; *string; string++)
        width += (*string & 0xc0) != 0x80;
    return width;
}

static struct row row_of(struct arena *arena, const weft_step_info *step) {
    return (struct row){{step->label, step->device, weft_decision_name(step->decision),
                         arena_string(arena, in_digits(step->workgroups).string),
                         arena_string(arena, in_digits(step->chunks).string),
                         arena_string(arena, in_seconds(step->seconds).string),
                         arena_string(arena, in_bytes(step->uploaded + step->downloaded).string),
                         arena_string(arena, in_bytes(step->memory).string)}};
}

static void write_row(struct table *table, const struct row *row) {
    for (size_t column = 0; column < COLUMNS; column++) {
        int padding = (int)(table->widths[column] - width_of(row->cells[column]));
        bool to_left = column < TEXT_COLUMNS;
        text_format(&table->text, "%s%*s%s%*s", column ? "  " : "", to_left ? 0 : padding, "",
                    row->cells[column], to_left ? padding : 0, "");
    }
    text_put(&table->text, "\n");
}

/* Steps in a row that have one reason share its line. */
static void write_reasons(struct text *text, const weft_plan_info *info) {
    for (size_t first = 0, i = 0; i < info->step_count; i++) {
        const weft_step_info *step = info->steps[i];
        if (i + 1 < info->step_count && !strcmp(step->reason, info->steps[i + 1]->reason))
            continue;
        if (first < i)
            text_format(text, "%s%s", info->steps[first]->label, i - first > 1 ? " ... " : ", ");
        text_format(text, "%s: %s\n", step->label, step->reason);
        first = i + 1;
    }
}

static void write_totals(struct text *text, const weft_plan_info *info) {
    text_format(text, "GPU steps       %zu\nCPU steps       %zu\n", info->gpu_steps,
                info->cpu_steps);
    text_format(text, "workgroups      %s\n", in_digits(info->workgroups).string);
    text_format(text, "estimated time  %s", in_seconds(info->seconds).string);
    if (info->setup_seconds > 0)
        text_format(text, ", after %s to start and compile",
                    in_seconds(info->setup_seconds).string);
    text_format(text, "\nbytes moved     %s\n", in_bytes(info->bytes_moved).string);
    text_format(text, "peak memory     %s\n", in_bytes(info->peak_memory).string);
}

static void write_table(void *context) {
    struct table *table = context;
    size_t count = table->info->step_count;
    struct row *rows = ARENA_ARRAY(&table->arena, struct row, count + 1);
    rows[0] = (struct row){
        {"step", "device", "decision", "workgroups", "chunks", "time", "moved", "memory"}};
    for (size_t i = 0; i < count; i++)
        rows[i + 1] = row_of(&table->arena, table->info->steps[i]);
    for (size_t i = 0; i <= count; i++)
        for (size_t column = 0; column < COLUMNS; column++)
            table->widths[column] = MAX(table->widths[column], width_of(rows[i].cells[column]));
    for (size_t i = 0; i <= count; i++)
        write_row(table, &rows[i]);
    text_put(&table->text, "\n");
    write_reasons(&table->text, table->info);
    text_put(&table->text, count ? "\n" : "");
    write_totals(&table->text, table->info);
}

weft_status weft_plan_format(const weft_plan *plan, char **out_text) {
    REQUIRE(out_text);
    *out_text = NULL;
    REQUIRE(plan);
    struct table table = {.text.arena = &table.arena, .info = weft_plan_get_info(plan)};
    weft_status status = arena_run(&table.arena, write_table, &table);
    if (status == WEFT_OK && !(*out_text = memory_copy(table.text.bytes, table.text.size)))
        status = FAIL_MEMORY();
    arena_free(&table.arena);
    return status;
}

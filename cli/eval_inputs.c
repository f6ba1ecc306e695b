#include "eval_inputs.h"

#include "tables.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

struct input_file {
    const char *path;
    weft_npy *npy;
    weft_table *table;
    bool gives_columns; /* a table that is not given a name as a whole */
};

/* A folder's name may hold an equals sign, as in year=2020/sales.csv. */
bool is_table(const char *word) {
    if (has_extension(word, ".npy") && !strchr(word, '='))
        fail_usage("a .npy file needs a name: NAME=%s", word);
    bool exists = !strcmp(word, "-") || access(word, F_OK) == 0;
    return strchr(word, '=') ? exists && has_table_extension(word) : exists || strpbrk(word, "./");
}

bool has_table_input(const struct arguments *arguments) {
    bool found = false;
    for (size_t i = 0; i < arguments->operands.count; i++)
        found |= is_table(arguments->operands.items[i]);
    return found;
}

bool read_number(const char *text, weft_array *number) {
    *number = weft_array_number(0);
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false")) {
        number->dtype = WEFT_BOOL;
        number->number.integer = !strcasecmp(text, "true");
        return true;
    }
    const char *digits = text + (*text == '-' || *text == '+');
    bool is_hexadecimal = !strncasecmp(digits, "0x", 2);
    bool is_integer = !strpbrk(digits, is_hexadecimal ? ".pP" : ".eEnN");
    const weft_dtype dtypes[] = {WEFT_I64, WEFT_U64, WEFT_F64};
    for (size_t i = is_integer ? 0 : 2; i < 3; i++) {
        number->dtype = dtypes[i];
        if (weft_element_parse(dtypes[i], text, &number->number) == WEFT_OK)
            return true;
    }
    return false;
}

static weft_operand column_named(const struct arguments *arguments, const char *name) {
    return (weft_operand){name,
                          {option_value(arguments, OPTION_FLOAT) ? WEFT_F64 : WEFT_DTYPE_NONE}};
}

static weft_array read_only_column(const struct arguments *arguments, struct input_file *file) {
    file->table = open_table(arguments, file->path, (struct words){0});
    const weft_table_info *info = weft_table_get_info(file->table);
    if (info->column_count != 1)
        fail("%s has %zu columns: give it without NAME=, and its columns are the variables",
             file->path, info->column_count);
    weft_operand column = column_named(arguments, info->column_names[0]);
    require(weft_table_read(file->table, &column, 1));
    return column.array;
}

static weft_operand read_named(const struct arguments *arguments, const char *word,
                               struct input_file *file) {
    struct assignment given = split_assignment(word, "NAME=FILE.npy, NAME=NUMBER or TABLE.csv");
    weft_array number;
    if (read_number(given.value, &number))
        return (weft_operand){given.name, number};
    if (!given.value[strspn(given.value, "0123456789+-.,eE_ ")] && strcmp(given.value, "-") != 0)
        fail("%s: %s", given.name, weft_last_error());
    file->path = strcmp(given.value, "-") ? given.value : "/dev/stdin";
    if (has_table_extension(file->path))
        return (weft_operand){given.name, read_only_column(arguments, file)};
    require(weft_npy_open(file->path, &file->npy));
    return (weft_operand){given.name, *weft_npy_get_array(file->npy)};
}

static bool is_given(const struct inputs *inputs, const char *name) {
    for (size_t i = 0; i < inputs->count; i++)
        if (!strcmp(inputs->operands[i].name, name))
            return true;
    return false;
}

/* A constant such as e gives way only to a column of exactly its name. */
static bool has_column(const weft_table *table, const weft_formula_input *input) {
    const weft_table_info *info = weft_table_get_info(table);
    size_t index;
    weft_status status = weft_table_find(table, input->name, &index);
    if (status == WEFT_ERROR_ARGUMENT)
        return false;
    require(status);
    return !input->has_default || !strcmp(info->column_names[index], input->name);
}

/* NULL if the input needs no column. */
static const struct input_file *find_owner(const struct inputs *inputs,
                                           const weft_formula_input *input) {
    const struct input_file *owner = NULL;
    if (is_given(inputs, input->name))
        return NULL;
    for (const struct input_file *file = inputs->files; file < inputs->files + inputs->file_count;
         file++) {
        if (!file->gives_columns || !has_column(file->table, input))
            continue;
        if (owner)
            fail("both %s and %s have a column '%s'", owner->path, file->path, input->name);
        owner = file;
    }
    if (!owner && !input->has_default)
        require(weft_table_find(inputs->main_table, input->name, &(size_t){0}));
    return owner;
}

static void read_tables(const struct arguments *arguments, const weft_formula_info *formula,
                        struct inputs *inputs) {
    const struct input_file **owners = allocate(formula->input_count, sizeof(struct input_file *));
    for (size_t i = 0; i < formula->input_count; i++)
        owners[i] = find_owner(inputs, formula->inputs[i]);
    for (const struct input_file *file = inputs->files; file < inputs->files + inputs->file_count;
         file++) {
        size_t first = inputs->count;
        for (size_t i = 0; i < formula->input_count; i++)
            if (owners[i] == file)
                inputs->operands[inputs->count++] =
                    column_named(arguments, formula->inputs[i]->name);
        if (inputs->count > first)
            require(weft_table_read(file->table, inputs->operands + first, inputs->count - first));
    }
}

struct inputs read_inputs(const struct arguments *arguments, const weft_formula_info *formula) {
    const struct words *words = &arguments->operands;
    struct inputs inputs = {.operands =
                                allocate(words->count + formula->input_count, sizeof(weft_operand)),
                            .files = allocate(words->count, sizeof(struct input_file)),
                            .file_count = words->count};
    for (size_t i = 0; i < words->count; i++) {
        inputs.files[i] =
            (struct input_file){words->items[i], .gives_columns = is_table(words->items[i])};
        if (!inputs.files[i].gives_columns)
            inputs.operands[inputs.count++] =
                read_named(arguments, words->items[i], &inputs.files[i]);
    }
    struct words expected = {allocate(formula->input_count, sizeof(char *))};
    for (size_t i = 0; i < formula->input_count; i++)
        if (!formula->inputs[i]->has_default && !is_given(&inputs, formula->inputs[i]->name))
            expected.items[expected.count++] = formula->inputs[i]->name;
    for (struct input_file *file = inputs.files; file < inputs.files + inputs.file_count; file++) {
        if (file->gives_columns)
            file->table = open_table(arguments, file->path, expected);
        if (file->gives_columns && !inputs.main_table)
            inputs.main_table = file->table;
    }
    if (inputs.main_table)
        read_tables(arguments, formula, &inputs);
    return inputs;
}

void release_inputs(const struct inputs *inputs) {
    for (size_t i = 0; i < inputs->file_count; i++) {
        weft_npy_release(inputs->files[i].npy);
        weft_table_release(inputs->files[i].table);
    }
}

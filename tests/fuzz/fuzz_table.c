/* libFuzzer target: any text is refused as a bad file, or has columns that read or are refused, and
 * loses nothing when they are added to it. The first byte chooses the options. */
#include "base/memory.h"
#include "io/table/table.h"
#include "io/table/write.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect(bool condition) {
    if (!condition) {
        fprintf(stderr, "%s\n", weft_last_error());
        abort();
    }
}

static struct file_contents rewrite(weft_table *table, const weft_operand *columns, size_t count) {
    int memory = memfd_create("table", 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", memory);
    struct file_writer *file;
    expect(file_writer_open(path, &file) == WEFT_OK);
    expect(table_write(file, columns, count, &(weft_table_file_options){.source = table}) ==
           WEFT_OK);
    file_writer_release(file);
    struct file_contents written = {0};
    expect(lseek(memory, 0, SEEK_SET) == 0 && file_read(path, &written) == WEFT_OK);
    close(memory);
    return written;
}

static void exercise(weft_table *table, const uint8_t *data, size_t size) {
    const weft_table_info *info = weft_table_get_info(table);
    weft_operand columns[4];
    size_t count = 0;
    for (size_t i = 0; i < MIN(info->column_count, COUNT_OF(columns)); i++) {
        columns[count] = (weft_operand){info->column_names[i]};
        weft_status status = weft_table_read(table, &columns[count], 1);
        expect(status == WEFT_OK || status == WEFT_ERROR_FILE);
        count += status == WEFT_OK;
    }
    struct file_contents copy = rewrite(table, columns, count);
    /* Short rows gain delimiters. */
    expect(copy.size > size || (copy.size == size && !memcmp(copy.bytes, data, size)));
    file_release(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size-- < 1)
        return 0;
    static const char *const expected[] = {"x", "y", "c2"};
    unsigned choice = *data++;
    weft_table_options options = {sizeof options,
                                  expected,
                                  choice % 4,
                                  .delimiter = choice & 4 ? ' ' : 0,
                                  .decimal_mark = choice & 8 ? ',' : 0,
                                  .no_header = (choice & 48) == 16,
                                  .header_line = choice & 32 ? 2 : 0,
                                  .first_line = choice & 64 ? 3 : 0,
                                  .last_line = choice & 128 ? 4 : 0};
    struct file_contents contents = {memcpy(memory_alloc(size), data, size), size};
    weft_table *table;
    weft_status status = table_create("fuzz.csv", contents, &options, &table);
    expect(status == WEFT_OK || status == WEFT_ERROR_FILE);
    if (table)
        exercise(table, data, size);
    weft_table_release(table);
    return 0;
}

/* Writing arrays as the columns of a table. */
#ifndef WEFT_IO_TABLE_WRITE_H
#define WEFT_IO_TABLE_WRITE_H

#include "base/file.h"
#include "weft/file.h"

/* Checks the columns before it writes anything. */
weft_status table_write(struct file_writer *file, const weft_operand *columns, size_t count,
                        const weft_table_file_options *options);

#endif

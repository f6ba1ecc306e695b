/* Writing one host array in any of the formats. */
#ifndef WEFT_IO_SAVE_H
#define WEFT_IO_SAVE_H

#include "base/file.h"
#include "weft/file.h"

weft_status array_save(struct file_writer *file, const weft_array *array, weft_file_format format);

#endif

/* The encodings of tables. UTF-16 is worked on as UTF-8. Other text stays as it is, and only names
 * and messages ask whether it is UTF-8 or else Windows-1252, which contains Latin-1. */
#ifndef WEFT_IO_TABLE_ENCODING_H
#define WEFT_IO_TABLE_ENCODING_H

#include "io/rounds.h"

enum encoding { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

/* Refuses a file that is no text, and turns UTF-16 into UTF-8, byte order mark included. */
weft_status encoding_decode(struct file_contents *contents, const char *path,
                            enum encoding *out_encoding);

/* Turns a block of whole characters back into the file's encoding. False if memory ran out. */
bool encoding_encode(struct block *block, enum encoding encoding);

bool is_utf8(const char *bytes, size_t size);

/* Copies text as UTF-8, in at most three times its size, and returns the end. */
char *copy_as_utf8(char *to, const char *bytes, size_t size);

/* Turns UTF-8 into Windows-1252 in place. What that lacks becomes '?'. */
void narrow_to_latin(char *text);

#endif

/* Time. */
#ifndef WEFT_BASE_CLOCK_H
#define WEFT_BASE_CLOCK_H

/* Since an arbitrary moment; never goes back. */
double clock_seconds(void);

#endif

/* What this machine's processor is called. */
#ifndef WEFT_BASE_PROCESSOR_H
#define WEFT_BASE_PROCESSOR_H

/* Its maker's name for it, or else its architecture's. */
const char *processor_name(void);

#endif

#ifdef __x86_64__
#define LANES_WIDE 1
#define FIND_STEP find_avx512_wide_step
#include "backend/cpu/steps/steps.h"
#endif

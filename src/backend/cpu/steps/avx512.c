#ifdef __x86_64__
#define LANES_WIDE 0
#define FIND_STEP find_avx512_step
#include "backend/cpu/steps/steps.h"
#endif

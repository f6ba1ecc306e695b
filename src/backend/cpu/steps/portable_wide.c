#define LANES_WIDE 1
#define FIND_STEP find_portable_wide_step
#include "backend/cpu/steps/steps.h"

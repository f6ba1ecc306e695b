#define LANES_WIDE 0
#define FIND_STEP find_portable_step
#include "backend/cpu/steps/steps.h"

/* What the manual's C fragments take as given. A fragment's own declarations hide these. */
#include <weft/weft.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

extern float *x, *y, *values, *pixels;
extern uint64_t count, size, width, height, nx, ny, nz;
extern uint32_t groups, frames;
extern const char *source;
extern struct particle { double position[3], mass; } * particles;

extern weft_device *device;
extern weft_module *module;
extern weft_kernel *kernel;
extern weft_buffer *total, *parameters;
extern weft_argument *arguments;
extern weft_formula *formula;
extern weft_plan *plan;

int report(const char *message);
void do_something_else(void);

#include "base/dtype.h"

#include <math.h>

static const struct {
    const char *name;
    uint8_t size;
} dtypes[DTYPE_COUNT] = {
    [WEFT_BOOL] = {"bool", 1}, [WEFT_I8] = {"i8", 1},   [WEFT_U8] = {"u8", 1},
    [WEFT_I16] = {"i16", 2},   [WEFT_U16] = {"u16", 2}, [WEFT_I32] = {"i32", 4},
    [WEFT_U32] = {"u32", 4},   [WEFT_I64] = {"i64", 8}, [WEFT_U64] = {"u64", 8},
    [WEFT_F16] = {"f16", 2},   [WEFT_F32] = {"f32", 4}, [WEFT_F64] = {"f64", 8},
};

const char *weft_dtype_name(weft_dtype dtype) {
    return (unsigned)dtype < DTYPE_COUNT ? dtypes[dtype].name : NULL;
}

size_t weft_dtype_size(weft_dtype dtype) {
    return (unsigned)dtype < DTYPE_COUNT ? dtypes[dtype].size : 0;
}

weft_dtype dtype_unsigned(weft_dtype dtype) {
    size_t size = weft_dtype_size(dtype);
    return size == 8 ? WEFT_U64 : size == 4 ? WEFT_U32 : size == 2 ? WEFT_U16 : WEFT_U8;
}

uint16_t half_from_double(double value) {
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double size = fabs(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (size >= 65520)
        return (uint16_t)(sign | 0x7c00);
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    /* The leading bit of the significand adds one to the exponent field, as does a carry. */
    unsigned significand = (unsigned)nearbyint(ldexp(size, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

double half_to_double(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

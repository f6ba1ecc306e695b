/* Printing is Giulietti's Schubfach, and reading is Clinger's exact case followed by the method of
 * Eisel and Lemire. Both multiply by a power of ten from one table. */
#include "base/decimal.h"

#include "base/dtype.h"
#include "base/thread.h"

#include <float.h>
#include <stdatomic.h>
#include <string.h>

enum { LEAST_POWER = -342, GREATEST_POWER = 324, GREATEST_EXACT_POWER = 55 };

struct wide {
    uint64_t high, low;
};

static struct wide multiply(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __uint128_t product = (__uint128_t)a * b;
    return (struct wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t first = (a >> 32) * b_low + (a_low * b_low >> 32);
    uint64_t second = a_low * (b >> 32) + (uint32_t)first;
    return (struct wide){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
#endif
}

/* The upper 128 bits of the product. */
static struct wide multiply_wide(struct wide a, uint64_t b) {
    struct wide product = multiply(a.high, b);
    product.high += __builtin_add_overflow(product.low, multiply(a.low, b).high, &product.low);
    return product;
}

/* The leading 128 bits of each power of ten, which are those of the power of five, rounded down. */
static struct wide powers[GREATEST_POWER - LEAST_POWER + 1];
static atomic_bool powers_ready;

/* Enough that 2^1023 / 5^342 still has 128 bits. The lowest limb comes first. */
enum { LIMBS = 32 };

static struct wide leading_bits(const uint32_t *limbs) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int shift = __builtin_clz(limbs[top]);
    uint64_t parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = ((uint64_t)limbs[top - i] << 32 | limbs[top - i - 1]) << shift >> 32;
    return (struct wide){parts[0] << 32 | parts[1], parts[2] << 32 | parts[3]};
}

static void compute_powers(void) {
    uint32_t rising[LIMBS] = {[4] = 1}, falling[LIMBS] = {[LIMBS - 1] = 1u << 31};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++) {
            carry = (carry >> 32) + 5 * (uint64_t)rising[i];
            rising[i] = (uint32_t)carry;
        }
    }
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint64_t rest = 0;
        for (int i = LIMBS; i--; rest %= 5) {
            rest = rest << 32 | falling[i];
            falling[i] = (uint32_t)(rest / 5);
        }
        powers[power - LEAST_POWER] = leading_bits(falling);
    }
    atomic_store_explicit(&powers_ready, true, memory_order_release);
}

static inline struct wide power_of_ten(int power) {
    static struct once once = ONCE_INIT;
    if (!atomic_load_explicit(&powers_ready, memory_order_acquire))
        once_run(&once, compute_powers);
    return powers[power - LEAST_POWER];
}

/* floor(log2(10^power)) */
static int binary_exponent(int power) {
    return power * 1741647 >> 19;
}

/* significand * 2^exponent */
struct binary {
    uint64_t significand;
    int exponent;
    bool nearer_below; /* a power of two, whose lower neighbour is half as far as its upper */
};

static struct binary from_fields(uint64_t bits, int fraction_bits, int bias) {
    uint64_t leading = (uint64_t)1 << fraction_bits, fraction = bits & (leading - 1);
    int biased = (int)(bits >> fraction_bits);
    return (struct binary){biased ? leading | fraction : fraction,
                           MAX(biased, 1) - bias - fraction_bits, !fraction && biased > 1};
}

static struct binary decompose(double value, weft_dtype dtype) {
    if (dtype == WEFT_F16)
        return from_fields(half_from_double(value), 10, 15);
    if (dtype == WEFT_F32) {
        float narrow = (float)value;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        return from_fields(bits, 23, 127);
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return from_fields(bits, 52, 1023);
}

/* The product's whole part, made odd if there is a fraction, so that it compares with even numbers
 * as the exact product would. */
static uint64_t scale(struct wide power, uint64_t value) {
    struct wide product = multiply_wide(power, value);
    return product.high | (product.low > 1);
}

static struct decimal without_trailing_zeros(uint64_t digits, int exponent) {
    if (digits % 10)
        return (struct decimal){digits, exponent};
    for (; digits % 10000 == 0; exponent += 4)
        digits /= 10000;
    for (; digits % 10 == 0; exponent++)
        digits /= 10;
    return (struct decimal){digits, exponent};
}

struct decimal decimal_shortest(double value, weft_dtype dtype) {
    struct binary binary = decompose(value, dtype);
    /* The greatest power of ten that is no wider than the interval that rounds to the value. */
    int unit = (binary.exponent * 1262611 - (binary.nearer_below ? 524031 : 0)) >> 22;
    struct wide power = power_of_ten(-unit);
    power.low += unit > 0 || -unit > GREATEST_EXACT_POWER;

    /* The value and that interval's ends, in quarters of the unit. */
    int shift = binary.exponent + binary_exponent(-unit) + 1;
    uint64_t quarters = 4 * binary.significand, ends_excluded = binary.significand % 2;
    uint64_t lowest = scale(power, (quarters - 2 + binary.nearer_below) << shift) + ends_excluded;
    uint64_t middle = scale(power, quarters << shift);
    uint64_t highest = scale(power, (quarters + 2) << shift) - ends_excluded;

    uint64_t units = middle / 4, tens = units / 10;
    bool below_fits = lowest <= 40 * tens, above_fits = 40 * (tens + 1) <= highest;
    if (tens && below_fits != above_fits)
        return without_trailing_zeros(tens + above_fits, unit + 1);
    below_fits = lowest <= 4 * units, above_fits = 4 * (units + 1) <= highest;
    bool nearer_above = middle % 4 + units % 2 > 2;
    return without_trailing_zeros(units + (below_fits != above_fits ? above_fits : nearer_above),
                                  unit);
}

/* One operation on exact operands rounds correctly. */
static bool convert_exactly(struct decimal decimal, double *out_value) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* Longer digits are left out although some fit: a branch on those would be unpredictable. */
    if (FLT_EVAL_METHOD != 0 || decimal.digits >= 1000000000000000 || decimal.exponent < -22 ||
        decimal.exponent > 22)
        return false;
    double digits = (double)(int64_t)decimal.digits;
    *out_value =
        decimal.exponent < 0 ? digits / exact[-decimal.exponent] : digits * exact[decimal.exponent];
    return true;
}

bool decimal_to_double(struct decimal decimal, double *out_value) {
    *out_value = 0;
    if (!decimal.digits || convert_exactly(decimal, out_value))
        return true;
    if (decimal.exponent < LEAST_POWER || decimal.exponent > GREATEST_POWER)
        return false;
    int power = (int)decimal.exponent, zeros = __builtin_clzll(decimal.digits);
    /* Less than two units short of the truth. */
    struct wide product = multiply_wide(power_of_ten(power), decimal.digits << zeros);
    int spare = 10 + (int)(product.high >> 63);
    uint64_t half = (uint64_t)1 << (spare - 1), rest = product.high & (2 * half - 1);
    if ((rest == half && product.low == 0) || (rest == half - 1 && product.low == UINT64_MAX))
        return false;
    int biased = binary_exponent(power) - zeros + spare + 1076;
    if (biased < 1 || biased > 2046)
        return false;
    /* The leading bit adds one to the exponent field, as does a carry from rounding. */
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (product.high >> spare) + (rest >= half);
    memcpy(out_value, &bits, sizeof bits);
    return true;
}

// The prelude: C's math functions for targets that have only WGSL's. pass_link_math inlines the
// function precise_NAME in place of the IR operation NAME.
//
// It is written once for a type Float, and checked twice: after f32.wgsl and after f64.wgsl, which
// hold the constants and polynomials. `python3 scripts/prelude_constants.py` derives those with
// mpmath. To add a function, give it a row in ops.def and builtins.def, write it here, and add it
// to the table in tests/compiler/test_prelude.c.
//
// All that it asks of a device is that sums and products are rounded to nearest and done as
// written, and that f32 division and inverseSqrt are within a few ulp. fma may round twice.
// Arithmetic may flush subnormals, so those, like infinities and NaNs, are met only as bits.
//
// This file takes floats apart and puts them together.

const PLACES = DIGITS - 1;
const LEAST_NORMAL = Bits(1) << PLACES;
const FRACTION = LEAST_NORMAL - 1;
const SIGN = Bits(1) << (WIDTH - 1);
const ONE = Bits(BIAS) << PLACES;
const INFINITY = Bits(2 * BIAS + 1) << PLACES;
const NAN = INFINITY | (LEAST_NORMAL >> 1);

fn bits(x: Float) -> Bits {
    return bitcast<Bits>(x);
}

fn from_bits(pattern: Bits) -> Float {
    return bitcast<Float>(pattern);
}

// Magnitudes are ordered as the absolute values are, with NaNs last.
fn magnitude(x: Float) -> Bits {
    return bits(x) & ~SIGN;
}

fn sign_bit(x: Float) -> Bits {
    return bits(x) & SIGN;
}

fn is_nan(x: Float) -> bool {
    return magnitude(x) > INFINITY;
}

// Whether x is a zero, an infinity or a NaN.
fn is_special(x: Float) -> bool {
    return magnitude(x) - 1 >= INFINITY - 1;
}

fn flip_sign(x: Float, flip: Bits) -> Float {
    return from_bits(bits(x) ^ flip);
}

// x, or if the condition holds, the float with the bits `instead`.
fn overrule(x: Float, condition: bool, instead: Bits) -> Float {
    return from_bits(select(bits(x), instead, condition));
}

// For the exponent of a normal number.
fn power_of_two(exponent: i32) -> Float {
    return from_bits(Bits(u32(exponent + BIAS)) << PLACES);
}

// An odd function of x that starts as x + O(x^3), given its value at |x|. That is not looked at
// if x is tiny or a NaN.
fn odd_function(x: Float, at_magnitude: Float) -> Float {
    let tiny = magnitude(x) < bits(power_of_two(-DIGITS / 2 - 1));
    return overrule(flip_sign(at_magnitude, sign_bit(x)), tiny | is_nan(x), bits(x));
}

// The two's complement of a whole number under 2^(DIGITS - 2), with no conversion to guard.
fn whole_bits(whole: Float) -> Bits {
    let offset = 1.5 * power_of_two(PLACES);
    return bits(whole + offset) - bits(offset);
}

fn whole_i32(whole: Float) -> i32 {
    return i32(u32(whole_bits(whole)));
}

// From the low PLACES bits, a number in [1, 2).
fn one_point(fraction: Bits) -> Float {
    return from_bits((fraction & FRACTION) | ONE);
}

// The significand of a normal number, as an integer.
fn digits_of(x: Float) -> Bits {
    return (bits(x) & FRACTION) | LEAST_NORMAL;
}

// significand 2^exponent
struct Scaled {
    significand: Float,
    exponent: i32,
}

// |x| with a significand in [1, 2). A zero or an infinity is a power of two beyond the range.
fn unpack(x: Float) -> Scaled {
    let subnormal = magnitude(x) < LEAST_NORMAL;
    let normal = select(magnitude(x), bits(one_point(bits(x)) - 1), subnormal);
    let bias = select(BIAS, 2 * BIAS - 1, subnormal);
    return Scaled(one_point(normal), i32(u32(normal >> PLACES)) - bias);
}

// x 2^exponent for a positive, normal x. `excess` is the sign of what was lost in rounding x, so
// that a subnormal result is not rounded twice.
fn scale_rounded(x: Float, exponent: i32, excess: i32) -> Float {
    let biased = i32(u32(bits(x) >> PLACES)) + exponent;
    var result = bits(x) + (Bits(u32(exponent)) << PLACES);
    if u32(biased - 1) >= 2 * BIAS {
        let digits = (digits_of(x) << 2) + Bits(SignedBits(excess));
        let dropped = u32(clamp(3 - biased, 3, DIGITS + 3));
        let to_even = (Bits(1) << (dropped - 1)) - 1 + ((digits >> dropped) & 1);
        result = select((digits + to_even) >> dropped, INFINITY, biased > 0);
    }
    return from_bits(result);
}

fn scale(x: Float, exponent: i32) -> Float {
    return scale_rounded(x, exponent, 0);
}

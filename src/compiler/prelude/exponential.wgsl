
// Exponentials, logarithms, powers, the hyperbolic functions and the error function.

// A power of two past this is zero or infinite, even if it is off by a small factor.
const EXPONENT_LIMIT = BIAS + DIGITS + 8;

// significand 2^exponent
struct ScaledPair {
    significand: Pair,
    exponent: i32,
}

// For |r| up to ln(2) / 2. r may be loose.
fn exp_near_zero(r: Pair) -> Pair {
    let x = rounded(r);
    let linear = ordered_sum(1, r.hi);
    return ordered_sum(linear.hi, fma(x * x, exp_tail(x), r.lo + linear.lo));
}

fn exp_of_pair(x: Pair) -> ScaledPair {
    const LIMIT = EXPONENT_LIMIT * LN_2.hi;
    let hi = clamp(x.hi, -LIMIT, LIMIT);
    let k = round(hi * LOG2_E.hi);
    let r = Pair(fma(k, -LN_2_TERMS[0], hi), fma(k, -LN_2_TERMS[1], x.lo));
    return ScaledPair(exp_near_zero(r), whole_i32(k));
}

fn precise_exp(x: Float) -> Float {
    let e = exp_of_pair(exactly(x));
    return overrule(scale(e.significand.hi, e.exponent), is_nan(x), NAN);
}

fn precise_exp2(x: Float) -> Float {
    let bounded = clamp(x, -EXPONENT_LIMIT, EXPONENT_LIMIT);
    let k = round(bounded);
    let e = exp_near_zero(multiply(exactly(bounded - k), LN_2));
    return overrule(scale(e.hi, whole_i32(k)), is_nan(x), NAN);
}

// |x| with a significand between sqrt(1/2) and sqrt(2).
fn unpack_near_one(x: Float) -> Scaled {
    let a = unpack(x);
    let halved = a.significand > sqrt(2);
    return Scaled(a.significand * select(Float(1), 0.5, halved), a.exponent + i32(halved));
}

// The s for which 1 + f = (1 + s) / (1 - s).
fn log_argument(f: Pair) -> Pair {
    let sum = ordered_sum(2, f.hi);
    return quotient(f, Pair(sum.hi, sum.lo + f.lo));
}

// log(1 + f) where 1 + f is between sqrt(1/2) and sqrt(2). Loose.
fn log_near_one(f: Pair) -> Pair {
    let s = log_argument(f);
    let z = s.hi * s.hi;
    return Pair(2 * s.hi, fma(s.hi * z, fma(z, log_tail(z), TWO_THIRDS.hi), 2 * s.lo));
}

// The same with 8 bits more than a Float, and in f64 with 11, which a large power uses up.
fn long_log_near_one(f: Pair) -> Pair {
    let s = log_argument(f);
    let z = multiply(s, s);
    let factor = ordered_sum(TWO_THIRDS.hi, fma(z.hi, log_tail(z.hi), TWO_THIRDS.lo));
    return add(times(s, 2), multiply(multiply(z, s), factor));
}

// Loose.
fn log_of_power_of_two(exponent: i32) -> Pair {
    return Pair(Float(exponent) * LN_2_TERMS[0], Float(exponent) * LN_2_TERMS[1]);
}

// log(x 2^exponent) for x that is finite and not far below 1.
fn log_of_pair(x: Pair, exponent: i32) -> Float {
    let a = unpack_near_one(x.hi);
    let f = ordered_sum(a.significand - 1, x.lo * power_of_two(-min(a.exponent, BIAS - 1)));
    return rounded(add(log_of_power_of_two(a.exponent + exponent), log_near_one(f)));
}

fn logarithm(x: Float, ordinary: Float) -> Float {
    return on_positives(x, ordinary, select(INFINITY, SIGN | INFINITY, magnitude(x) == 0));
}

fn precise_log(x: Float) -> Float {
    let a = unpack_near_one(x);
    let rest = log_near_one(exactly(a.significand - 1));
    return logarithm(x, rounded(add(log_of_power_of_two(a.exponent), rest)));
}

fn precise_log2(x: Float) -> Float {
    let a = unpack_near_one(x);
    let rest = multiply(log_near_one(exactly(a.significand - 1)), LOG2_E);
    return logarithm(x, rounded(add(exactly(Float(a.exponent)), rest)));
}

fn precise_log10(x: Float) -> Float {
    let a = unpack_near_one(x);
    let rest = log_near_one(exactly(a.significand - 1));
    let ln = tighten(add(log_of_power_of_two(a.exponent), rest));
    return logarithm(x, rounded(multiply(ln, LOG10_E)));
}

// A function that starts as x + O(x^2). Its value is not looked at if x is tiny or a NaN.
fn near_identity(x: Float, value: Float) -> Float {
    return overrule(value, (magnitude(x) < bits(power_of_two(-DIGITS - 1))) | is_nan(x), bits(x));
}

fn precise_log1p(x: Float) -> Float {
    let sum = ordered_sum(max(x, 1), min(x, 1));
    return near_identity(x, logarithm(sum.hi, log_of_pair(sum, 0)));
}

// |x|^y for x that is not special. The error before the last rounding is under half an ulp, so a
// result that a Float holds is exact.
fn power_of_magnitude(x: Float, y: Float) -> Float {
    let a = unpack_near_one(x);
    let rest = long_log_near_one(exactly(a.significand - 1));
    let ln = tighten(add(log_of_power_of_two(a.exponent), rest));
    // Even the neighbours of 1 leave the range before this.
    let limit = power_of_two(DIGITS + 12);
    let t = multiply(ln, exactly(clamp(y, -limit, limit)));
    let e = exp_of_pair(Pair(t.hi, clamp(t.lo, -0.5, 0.5)));
    return scale(e.significand.hi, e.exponent);
}

fn is_whole(x: Float) -> bool {
    return bits(floor(from_bits(magnitude(x)))) == magnitude(x);
}

fn precise_pow(x: Float, y: Float) -> Float {
    let limit = select(0, INFINITY, (magnitude(x) == 0) == (sign_bit(y) != 0));
    let size = overrule(power_of_magnitude(x, y), is_special(x), limit);
    let odd = is_whole(y) & !is_whole(0.5 * y);
    let complex = (sign_bit(x) != 0) & !is_special(x) & !is_whole(y);
    let undefined = complex | is_nan(x) | is_nan(y);
    let result = overrule(flip_sign(size, select(0, sign_bit(x), odd)), undefined, NAN);
    return overrule(result, (magnitude(y) == 0) | (bits(x) == ONE), ONE);
}

// 1 on the scale of e's significand, or something negligible. The exponent is not negative.
fn unit_of(e: ScaledPair) -> Float {
    return power_of_two(-min(e.exponent, DIGITS + 4));
}

// e + count, on the scale of e's significand, for a count of 1 or -1.
fn add_unit(e: ScaledPair, count: Float) -> Pair {
    return tighten(add(e.significand, exactly(count * unit_of(e))));
}

fn precise_expm1(x: Float) -> Float {
    let e = exp_of_pair(exactly(max(x, -DIGITS)));
    let shrunk = times(e.significand, power_of_two(min(e.exponent, 0)));
    let grown = ScaledPair(shrunk, max(e.exponent, 0));
    let difference = choose(add_unit(grown, -1), add(exactly(-1), shrunk), e.exponent < 0);
    return near_identity(x, flip_sign(scale(abs(rounded(difference)), grown.exponent), sign_bit(x)));
}

// (m + m / (m + 1)) / 2 with m = exp(x) - 1, in which nothing cancels.
fn precise_sinh(x: Float) -> Float {
    let e = exp_of_pair(exactly(abs(x)));
    let m = add_unit(e, -1);
    let twice = rounded(add(m, times(quotient(m, e.significand), unit_of(e))));
    return odd_function(x, scale(twice, e.exponent - 1));
}

fn precise_cosh(x: Float) -> Float {
    let e = exp_of_pair(exactly(abs(x)));
    let inverse = quotient(exactly(unit_of(e) * unit_of(e)), e.significand);
    let twice = rounded(add(e.significand, inverse));
    return overrule(scale(twice, e.exponent - 1), is_nan(x), NAN);
}

fn precise_tanh(x: Float) -> Float {
    let e = exp_of_pair(exactly(2 * min(abs(x), DIGITS)));
    return odd_function(x, quotient(add_unit(e, -1), add_unit(e, 1)).hi);
}

// log(x + sqrt(x^2 + c)) for x that is not negative, and c of 1 or -1.
fn log_of_root_sum(x: Float, c: Float) -> Float {
    let square = product(x, x);
    let sum = ordered_sum(max(square.hi, c), min(square.hi, c));
    let r = root(ordered_sum(sum.hi, sum.lo + square.lo));
    let total = ordered_sum(max(x, r.hi), min(x, r.hi));
    let huge = x > power_of_two(DIGITS / 2 + 2);
    let argument = choose(ordered_sum(total.hi, total.lo + r.lo), exactly(x), huge);
    return overrule(log_of_pair(argument, i32(huge)), bits(x) == INFINITY, INFINITY);
}

fn precise_asinh(x: Float) -> Float {
    return odd_function(x, log_of_root_sum(abs(x), 1));
}

fn precise_acosh(x: Float) -> Float {
    return overrule(log_of_root_sum(x, -1), (bits(x) < ONE) | (bits(x) > INFINITY), NAN);
}

// log(1 + 2 x / (1 - x)) / 2
fn precise_atanh(x: Float) -> Float {
    let t = quotient(exactly(2 * abs(x)), ordered_sum(1, -abs(x)));
    let sum = ordered_sum(max(t.hi, 1), min(t.hi, 1));
    let size = 0.5 * log_of_pair(Pair(sum.hi, sum.lo + t.lo), 0);
    let outside = select(NAN, INFINITY, magnitude(x) == ONE);
    return odd_function(x, overrule(size, magnitude(x) >= ONE, outside));
}

fn precise_erf(x: Float) -> Float {
    let a = unpack(x);
    let t = min(abs(x), 6);
    // On the significand, since x may be subnormal.
    let near = scale(fma(a.significand, erf_tail(min(t * t, 1)), a.significand), a.exponent);
    let e = exp_of_pair(times(product(t, t), -1));
    let ratio = quotient(ordered_sum(-3, t), ordered_sum(3, t)).hi;
    let far = fma(-e.significand.hi * power_of_two(e.exponent), erfc_tail(ratio), 1);
    let result = flip_sign(select(far, near, t < 1), sign_bit(x));
    return overrule(result, is_nan(x) | (magnitude(x) == 0), bits(x));
}

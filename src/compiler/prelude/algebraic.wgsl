
// Division, roots and remainders. Each estimates in floating point and settles the last bit with an
// integer remainder, which is small and so needs only the low words of its products.

fn precise_div(x: Float, y: Float) -> Float {
    let a = unpack(x);
    let b = unpack(y);
    let doubled = i32(a.significand < b.significand);
    let numerator = a.significand * power_of_two(doubled);
    let estimate = quotient(exactly(numerator), exactly(b.significand)).hi;

    let divisor = as_integer(b.significand);
    let dividend = as_integer(a.significand) << u32(PLACES + doubled);
    let rest = SignedBits(dividend - as_integer(estimate) * divisor);
    let wrong = abs(2 * rest) > SignedBits(divisor);
    let side = i32(sign(rest));
    let nearest = from_bits(bits(estimate) + Bits(SignedBits(select(0, side, wrong))));
    let excess = select(side, -side, wrong);
    var result = scale_rounded(nearest, a.exponent - b.exponent - doubled, excess);

    if is_special(x) | is_special(y) {
        let undefined = (magnitude(x) == magnitude(y)) | is_nan(x) | is_nan(y);
        let limit = select(0, INFINITY, magnitude(x) > magnitude(y));
        result = from_bits(select(limit, NAN, undefined));
    }
    return flip_sign(result, sign_bit(x) ^ sign_bit(y));
}

// |x| as a significand in [1, 4), and half of the exponent that goes with it.
fn unpack_square(x: Float) -> Scaled {
    let a = unpack(x);
    return Scaled(a.significand * power_of_two(a.exponent & 1), a.exponent >> 1);
}

// A root or logarithm of x: `ordinary` if x is positive and finite, `limit` if it is a zero or
// infinity, and otherwise NaN.
fn on_positives(x: Float, ordinary: Float, limit: Bits) -> Float {
    let undefined = (bits(x) > INFINITY) & (bits(x) != SIGN);
    return overrule(overrule(ordinary, is_special(x), limit), undefined, NAN);
}

fn precise_sqrt(x: Float) -> Float {
    let a = unpack_square(x);
    let estimate = root(exactly(a.significand)).hi;

    let digits = as_integer(estimate);
    let square = as_integer(one_point(bits(a.significand))) << (PLACES + u32(a.significand >= 2));
    let rest = SignedBits(square - digits * digits);
    let correction = Bits(rest > SignedBits(digits)) - Bits(rest <= -SignedBits(digits));
    let nearest = from_bits(bits(estimate) + correction);
    return on_positives(x, nearest * power_of_two(a.exponent), bits(x));
}

fn precise_rsqrt(x: Float) -> Float {
    let a = unpack_square(x);
    let result = quotient(exactly(1), root(exactly(a.significand))).hi * power_of_two(-a.exponent);
    return on_positives(x, result, bits(x) ^ INFINITY);
}

// Long division, as many bits at a time as reciprocal() gets right. The remainder is signed until
// the end, so a quotient that is off by one does no harm.
fn precise_fmod(x: Float, y: Float) -> Float {
    const STRIDE = select(18, 39, WIDTH > 32);
    let a = unpack(x);
    let b = unpack(y);
    let divisor = as_integer(b.significand);
    let inverse = reciprocal(b.significand);
    var rest = as_integer(a.significand);
    var places = max(a.exponent - b.exponent, 0);
    loop {
        let taken = min(places, STRIDE);
        let q = round(Float(SignedBits(rest)) * power_of_two(taken - PLACES) * inverse);
        rest = (rest << u32(taken)) - whole_bits(q) * divisor;
        places -= taken;
        if places == 0 {
            break;
        }
    }
    rest += select(0, divisor, SignedBits(rest) < 0);

    let size = overrule(scale(Float(SignedBits(rest)), b.exponent - PLACES), rest == 0, 0);
    let result = overrule(flip_sign(size, sign_bit(x)), magnitude(x) < magnitude(y), bits(x));
    return overrule(result, (magnitude(x) >= INFINITY) | (magnitude(y) == 0) | is_nan(y), NAN);
}

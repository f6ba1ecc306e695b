
// Division, roots and remainders. Each estimates in floating point and settles the last bit with an
// integer remainder, which is small and so needs only the low words of its products.

// Whether the float with these bits is positive, and so near 1 that it needs no scaling.
fn is_moderate(pattern: Bits) -> bool {
    const REACH = Bits(select(48, 120, WIDTH > 32)) << PLACES;
    return pattern - (ONE - REACH) < 2 * REACH;
}

struct Quotient {
    nearest: Float,
    excess: i32, // the sign of the exact value less `nearest`
}

fn divide_moderate(x: Float, y: Float) -> Quotient {
    let estimate = quotient(exactly(x), exactly(y)).hi;
    let divisor = digits_of(y);
    let dividend = digits_of(x) << select(PLACES, PLACES + 1u, digits_of(x) < divisor);
    let rest = SignedBits(dividend - digits_of(estimate) * divisor);
    let correction = i32(2 * rest > SignedBits(divisor)) - i32(2 * rest < -SignedBits(divisor));
    let excess = select(-correction, i32(sign(rest)), correction == 0);
    return Quotient(from_bits(bits(estimate) + Bits(SignedBits(correction))), excess);
}

fn precise_div(x: Float, y: Float) -> Float {
    let scaled = !(is_moderate(magnitude(x)) & is_moderate(magnitude(y)));
    var a = Scaled(abs(x), 0);
    var b = Scaled(abs(y), 0);
    if scaled {
        a = unpack(x);
        b = unpack(y);
    }
    let q = divide_moderate(a.significand, b.significand);
    var result = q.nearest;
    if scaled {
        let undefined = (magnitude(x) == magnitude(y)) | is_nan(x) | is_nan(y);
        let limit = select(select(0, INFINITY, magnitude(x) > magnitude(y)), NAN, undefined);
        let ordinary = scale_rounded(q.nearest, a.exponent - b.exponent, q.excess);
        result = overrule(ordinary, is_special(x) | is_special(y), limit);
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

fn root_of_moderate(x: Float) -> Float {
    let estimate = root(exactly(x)).hi;
    // The estimate may have reached the next power of two, so its exponent is taken from x.
    let digits = bits(estimate) - (((bits(x) + ONE) >> 1) & INFINITY) + LEAST_NORMAL;
    let square = digits_of(x) << select(PLACES, PLACES + 1u, (bits(x) & LEAST_NORMAL) == 0);
    let rest = SignedBits(square - digits * digits);
    let correction = Bits(rest > SignedBits(digits)) - Bits(rest <= -SignedBits(digits));
    return from_bits(bits(estimate) + correction);
}

fn precise_sqrt(x: Float) -> Float {
    var a = Scaled(x, 0);
    if !is_moderate(bits(x)) {
        a = unpack_square(x);
    }
    var result = root_of_moderate(a.significand);
    if !is_moderate(bits(x)) {
        result = on_positives(x, result * power_of_two(a.exponent), bits(x));
    }
    return result;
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
    let divisor = digits_of(b.significand);
    let inverse = reciprocal(b.significand);
    var rest = digits_of(a.significand);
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


// The circular functions and their inverses.

// quadrant pi/2 + rest, modulo 2 pi, with |rest| up to about pi/4.
struct Angle {
    quadrant: u32,
    rest: Pair,
}

// Cody and Waite's reduction, for 0 <= x < 2^QUADRANT_BITS. Only the last product is rounded.
fn reduce_moderate(x: Float) -> Angle {
    let k = round(x * (1 / HALF_PI.hi));
    let coarse = fma(k, -HALF_PI_TERMS[1], fma(k, -HALF_PI_TERMS[0], x));
    let fine = ordered_sum(coarse, k * -HALF_PI_TERMS[2]);
    return Angle(u32(whole_bits(k)), ordered_sum(fine.hi, fma(k, -HALF_PI_TERMS[3], fine.lo)));
}

// The upper word of x y.
fn high_product(x: Bits, y: Bits) -> Bits {
    const HALF = WIDTH / 2;
    const LOW = (Bits(1) << HALF) - 1;
    let first = (x >> HALF) * (y & LOW) + (((x & LOW) * (y & LOW)) >> HALF);
    let second = (x & LOW) * (y >> HALF) + (first & LOW);
    return (x >> HALF) * (y >> HALF) + (first >> HALF) + (second >> HALF);
}

// A word of TWO_OVER_PI_WORDS that starts `shift` bits into the one at `index`.
fn two_over_pi_at(index: u32, shift: u32) -> Bits {
    let following = (TWO_OVER_PI_WORDS[index + 1] >> 1) >> (WIDTH - 1 - shift);
    return (TWO_OVER_PI_WORDS[index] << shift) | following;
}

// Payne and Hanek's reduction, for the other positive x. It computes x 2/pi + 1/2 modulo 4 in two
// words of fixed point. Earlier bits of 2/pi would add multiples of 4, and later ones too little.
fn reduce_large(x: Float) -> Angle {
    let digits = digits_of(x);
    let start = u32(bits(x) >> PLACES) - (BIAS + PLACES + 2 - WIDTH);
    let index = start / WIDTH;
    let shift = start % WIDTH;
    let middle = two_over_pi_at(index + 1, shift);
    let low = digits * middle + high_product(digits, two_over_pi_at(index + 2, shift));
    let carry = high_product(digits, middle) + Bits(low < digits * middle);
    let high = digits * two_over_pi_at(index, shift) + carry + (SIGN >> 2);

    // The fraction is cut into three Floats. SPARE bits of `high` go to the second.
    const SPARE = WIDTH - 2 - PLACES;
    let first = one_point(high >> SPARE) - 1.5;
    let second = one_point((high << (PLACES - SPARE)) | (low >> (WIDTH - PLACES + SPARE))) - 1;
    let third = one_point(low << (2 * PLACES - SPARE - WIDTH)) - 1;
    let sum = ordered_sum(first, second * power_of_two(-PLACES));
    let fraction = ordered_sum(sum.hi, fma(third, power_of_two(-2 * PLACES), sum.lo));
    return Angle(u32(high >> (WIDTH - 2)), tighten(multiply(fraction, HALF_PI)));
}

// Of |x|.
fn reduce(x: Float) -> Angle {
    var angle = reduce_moderate(abs(x));
    if magnitude(x) >= bits(power_of_two(QUADRANT_BITS)) {
        angle = reduce_large(from_bits(magnitude(x)));
    }
    return angle;
}

// These two take the rest of an angle, and are loose.
fn sin_near_zero(r: Pair) -> Pair {
    let z = r.hi * r.hi;
    return Pair(r.hi, fma(r.hi * z, sin_tail(z), r.lo));
}

fn cos_near_zero(r: Pair) -> Pair {
    let z = r.hi * r.hi;
    let start = ordered_sum(1, -0.5 * z);
    return Pair(start.hi, fma(z * z, cos_tail(z), fma(-r.hi, r.lo, start.lo)));
}

// sin(|x| + turns pi/2)
fn turned_sin(x: Float, turns: u32) -> Float {
    let angle = reduce(x);
    let quadrant = angle.quadrant + turns;
    let size = choose(sin_near_zero(angle.rest), cos_near_zero(angle.rest), (quadrant & 1) != 0);
    let result = flip_sign(rounded(size), Bits(quadrant & 2) << (WIDTH - 2));
    return overrule(result, magnitude(x) >= INFINITY, NAN);
}

fn precise_sin(x: Float) -> Float {
    return odd_function(x, turned_sin(x, 0));
}

fn precise_cos(x: Float) -> Float {
    return turned_sin(x, 1);
}

fn precise_tan(x: Float) -> Float {
    let angle = reduce(x);
    let s = tighten(sin_near_zero(angle.rest));
    let c = tighten(cos_near_zero(angle.rest));
    let odd = (angle.quadrant & 1) != 0;
    let size = quotient(choose(s, c, odd), choose(c, s, odd)).hi;
    return odd_function(x, overrule(select(size, -size, odd), magnitude(x) == INFINITY, NAN));
}

// count pi/4 + rest, for a count from 0 to 4. `rest` may be loose.
fn add_octants(count: Float, rest: Pair) -> Float {
    return rounded(add(Pair(count * QUARTER_PI_TERMS[0], count * QUARTER_PI_TERMS[1]), rest));
}

// asin(x) for 0 <= x <= 1/2, and from there to 1, acos(x). Loose.
fn lesser_arc(x: Float) -> Pair {
    let steep = x > 0.5;
    let z = select(x * x, fma(-0.5, x, 0.5), steep);
    let t = choose(exactly(x), root(exactly(z)), steep);
    return times(Pair(t.hi, fma(t.hi * z, asin_tail(z), t.lo)), select(Float(1), 2, steep));
}

fn precise_asin(x: Float) -> Float {
    let steep = abs(x) > 0.5;
    let rest = times(lesser_arc(abs(x)), select(Float(1), -1, steep));
    let size = add_octants(select(Float(0), 2, steep), rest);
    return odd_function(x, overrule(size, magnitude(x) > ONE, NAN));
}

fn precise_acos(x: Float) -> Float {
    let steep = abs(x) > 0.5;
    let count = select(2, select(Float(0), 4, x < 0), steep);
    let rest = times(lesser_arc(abs(x)), select(Float(1), -1, steep == (x < 0)));
    return overrule(add_octants(count, rest), magnitude(x) > ONE, NAN);
}

// The angle in [0, pi] of a point whose coordinates have the sizes `small` and `large`. It is
// `steep` if y is the large one, and on the `left` if x is negative.
fn angle_of(small: Float, large: Float, steep: bool, left: bool) -> Float {
    let diagonal = 2 * small > large;
    let rise = exactly(select(small, small - large, diagonal));
    let t = quotient(rise, choose(exactly(large), ordered_sum(large, small), diagonal));
    let z = t.hi * t.hi;
    let rest = Pair(t.hi, fma(t.hi * z, atan_tail(z), t.lo));
    let direction = select(Float(1), -1, steep != left);
    let axis = select(select(Float(0), 4, left), 2, steep);
    return add_octants(axis + select(0, direction, diagonal), times(rest, direction));
}

fn precise_atan(x: Float) -> Float {
    let size = min(abs(x), power_of_two(DIGITS + 4));
    return odd_function(x, angle_of(min(size, 1), max(size, 1), size > 1, false));
}

fn precise_atan2(y: Float, x: Float) -> Float {
    let steep = magnitude(y) > magnitude(x);
    let left = sign_bit(x) != 0;
    let least = min(magnitude(x), magnitude(y));
    let greatest = max(magnitude(x), magnitude(y));
    let small = unpack(from_bits(least));
    let large = unpack(from_bits(greatest));
    let on_axis = (least == 0) | ((greatest == INFINITY) & (least != INFINITY));

    // Past this gap the angle to the axis is the ratio itself, and can be scaled afterwards.
    let gap = small.exponent - large.exponent;
    let kept = max(gap, -DIGITS - 4);
    let near = overrule(small.significand * power_of_two(kept), on_axis, 0);
    let angle = angle_of(near, large.significand, steep, left);
    let size = select(scale(angle, gap - kept), angle, steep | left | on_axis);
    return overrule(flip_sign(size, sign_bit(y)), greatest > INFINITY, NAN);
}


// Arithmetic on unevaluated sums, for operands far from overflow and underflow.

// `hi` is the sum rounded, unless a function says that its result is loose.
struct Pair {
    hi: Float,
    lo: Float,
}

// Compilers drop the addition of a negative zero.
fn exactly(x: Float) -> Pair {
    return Pair(x, -0.0);
}

fn rounded(x: Pair) -> Float {
    return x.hi + x.lo;
}

fn choose(if_false: Pair, if_true: Pair, condition: bool) -> Pair {
    let hi = select(if_false.hi, if_true.hi, condition);
    return Pair(hi, select(if_false.lo, if_true.lo, condition));
}

// For a factor that is a power of two, or minus one.
fn times(x: Pair, factor: Float) -> Pair {
    return Pair(x.hi * factor, x.lo * factor);
}

// Exact if `large` is a multiple of the last place of `small`, as it is if it is the larger.
fn ordered_sum(large: Float, small: Float) -> Pair {
    let hi = large + small;
    return Pair(hi, small - (hi - large));
}

fn tighten(x: Pair) -> Pair {
    return ordered_sum(x.hi, x.lo);
}

// The operands are ordered as for ordered_sum. They may be loose, and the result is.
fn add(large: Pair, small: Pair) -> Pair {
    let sum = ordered_sum(large.hi, small.hi);
    return Pair(sum.hi, sum.lo + (large.lo + small.lo));
}

// The upper half of the digits: a product of two such is exact.
fn head(x: Float) -> Float {
    return from_bits(bits(x) & ~((Bits(1) << (DIGITS - DIGITS / 2)) - 1));
}

fn product(x: Float, y: Float) -> Pair {
    let hi = x * y;
    let a = Pair(head(x), x - head(x));
    let b = Pair(head(y), y - head(y));
    return Pair(hi, fma(a.lo, b.lo, fma(a.lo, b.hi, fma(a.hi, b.lo, fma(a.hi, b.hi, -hi)))));
}

// Loose by an ulp or two.
fn multiply(x: Pair, y: Pair) -> Pair {
    let p = product(x.hi, y.hi);
    return Pair(p.hi, fma(x.hi, y.lo, fma(x.lo, y.hi, p.lo)));
}

// These two have 21 good bits in f32 and 42 in f64, for x within f32's range. They start in f32
// because Vulkan promises no more of f64, which is also far slower.
fn reciprocal(x: Float) -> Float {
    let r = Float(1 / f32(x));
    return select(r, fma(fma(-x, r, 1), r, r), WIDTH > 32);
}

fn reciprocal_root(x: Float) -> Float {
    let r = Float(inverseSqrt(f32(x)));
    return select(r, fma(fma(-x * r, r, 1), 0.5 * r, r), WIDTH > 32);
}

// It has 8 good bits more than a Float, at least.
fn quotient(x: Pair, y: Pair) -> Pair {
    let r = reciprocal(y.hi);
    let q = head(x.hi * r);
    let rest = fma(-q, (y.hi - head(y.hi)) + y.lo, fma(-q, head(y.hi), x.hi)) + x.lo;
    return ordered_sum(q, rest * r);
}

// For x that is zero or within f32's range.
fn root(x: Pair) -> Pair {
    let r = reciprocal_root(max(x.hi, 0x1p-126));
    let s = x.hi * r;
    let square = product(s, s);
    return ordered_sum(s, (((x.hi - square.hi) - square.lo) + x.lo) * (0.5 * r));
}

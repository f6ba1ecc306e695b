// Written by scripts/prelude_constants.py; change that, and run it again.
enable weft_precise;

alias Float = f32;
alias Bits = u32;
alias SignedBits = i32;

const WIDTH = 32;
const DIGITS = 24;
const BIAS = 127;

const LN_2 = Pair(0x1.62e43p-1, -0x1.05c61p-29);
const LOG2_E = Pair(0x1.715476p+0, 0x1.4ae0cp-26);
const LOG10_E = Pair(0x1.bcb7b2p-2, -0x1.5b235ep-27);
const HALF_PI = Pair(0x1.921fb6p+0, -0x1.777a5cp-25);
const TWO_THIRDS = Pair(0x1.555556p-1, -0x1.555556p-26);

// Sums in which every term but the last has an exact product with, in this order: any
// exponent, an integer up to 4, and an integer of QUADRANT_BITS.
const LN_2_TERMS = array<Float, 2>(
    0x1.62e4p-1, 0x1.7f7d1cp-20,
);
const QUARTER_PI_TERMS = array<Float, 2>(
    0x1.921fb8p-1, -0x1.5dde98p-24,
);
const HALF_PI_TERMS = array<Float, 4>(
    0x1.922p+0, -0x1.2cp-18, 0x1.11p-26, 0x1.68c234p-39,
);
const QUADRANT_BITS = 12;

// The bits of 2 / pi. The binary point comes after the first word.
const TWO_OVER_PI_WORDS = array<Bits, 8>(
    0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u,
    0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
);

// exp(x) = 1 + x + x^2 exp_tail(x), for x from -0.35 to 0.35.
fn exp_tail(x: Float) -> Float {
    var p: Float = 0x1.a12a34p-13;
    p = fma(p, x, 0x1.6d491p-10);
    p = fma(p, x, 0x1.1110ep-7);
    p = fma(p, x, 0x1.5554e4p-5);
    p = fma(p, x, 0x1.555556p-3);
    p = fma(p, x, 0x1p-1);
    return p;
}

// log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 log_tail(s^2), for x from 0 to 0.0295.
fn log_tail(x: Float) -> Float {
    var p: Float = 0x1.87a09cp-3;
    p = fma(p, x, 0x1.c6c086p-3);
    p = fma(p, x, 0x1.24928ep-2);
    p = fma(p, x, 0x1.99999ap-2);
    return p;
}

// sin(r) = r + r^3 sin_tail(r^2), for x from 0 to 0.62.
fn sin_tail(x: Float) -> Float {
    var p: Float = -0x1.9ac2cap-13;
    p = fma(p, x, 0x1.110c1cp-7);
    p = fma(p, x, -0x1.555552p-3);
    return p;
}

// cos(r) = 1 - r^2 / 2 + r^4 cos_tail(r^2), for x from 0 to 0.62.
fn cos_tail(x: Float) -> Float {
    var p: Float = 0x1.9bd314p-16;
    p = fma(p, x, -0x1.6c12c8p-10);
    p = fma(p, x, 0x1.555554p-5);
    return p;
}

// asin(t) = t + t^3 asin_tail(t^2), for x from 0 to 0.25.
fn asin_tail(x: Float) -> Float {
    var p: Float = 0x1.13fed4p-5;
    p = fma(p, x, 0x1.18f91ep-6);
    p = fma(p, x, 0x1.fd8da2p-6);
    p = fma(p, x, 0x1.6d5bbap-5);
    p = fma(p, x, 0x1.33343p-4);
    p = fma(p, x, 0x1.555554p-3);
    return p;
}

// atan(t) = t + t^3 atan_tail(t^2), for x from 0 to 0.25.
fn atan_tail(x: Float) -> Float {
    var p: Float = 0x1.5a2b0ep-5;
    p = fma(p, x, -0x1.51538ap-4);
    p = fma(p, x, 0x1.c2d782p-4);
    p = fma(p, x, -0x1.247348p-3);
    p = fma(p, x, 0x1.9998f2p-3);
    p = fma(p, x, -0x1.555556p-2);
    return p;
}

// erf(t) = t + t erf_tail(t^2), for x from 0 to 1.
fn erf_tail(x: Float) -> Float {
    var p: Float = 0x1.4a569p-14;
    p = fma(p, x, -0x1.a45088p-11);
    p = fma(p, x, 0x1.54127p-8);
    p = fma(p, x, -0x1.b7fabap-6);
    p = fma(p, x, 0x1.ce2d1p-4);
    p = fma(p, x, -0x1.81273ep-2);
    p = fma(p, x, 0x1.06eba8p-3);
    return p;
}

// erf(t) = 1 - exp(-t^2) erfc_tail((t - 3) / (t + 3)), for x from -0.5 to 0.34.
fn erfc_tail(x: Float) -> Float {
    var p: Float = 0x1.1e621ep-10;
    p = fma(p, x, 0x1.111498p-8);
    p = fma(p, x, -0x1.9101f8p-6);
    p = fma(p, x, 0x1.258ffp-4);
    p = fma(p, x, -0x1.336d36p-3);
    p = fma(p, x, 0x1.f6ff1ap-3);
    p = fma(p, x, -0x1.4e1032p-2);
    p = fma(p, x, 0x1.6e9828p-3);
    return p;
}

// Written by scripts/prelude_constants.py; change that, and run it again.
enable weft_precise;

alias Float = f64;
alias Bits = u64;
alias SignedBits = i64;

const WIDTH = 64;
const DIGITS = 53;
const BIAS = 1023;

const LN_2 = Pair(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56);
const LOG2_E = Pair(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56);
const LOG10_E = Pair(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);
const HALF_PI = Pair(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54);
const TWO_THIRDS = Pair(0x1.5555555555555p-1, 0x1.5555555555555p-55);

// Sums in which every term but the last has an exact product with, in this order: any
// exponent, an integer up to 4, and an integer of QUADRANT_BITS.
const LN_2_TERMS = array<Float, 2>(
    0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45,
);
const QUARTER_PI_TERMS = array<Float, 2>(
    0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55,
);
const HALF_PI_TERMS = array<Float, 4>(
    0x1.921fb544p+0, 0x1.0b462p-34, -0x1.cb3b399dp-55, -0x1.d1fc8f8cbb5bfp-89,
);
const QUADRANT_BITS = 20;

// The bits of 2 / pi. The binary point comes after the first word.
const TWO_OVER_PI_WORDS = array<Bits, 20>(
    0x0000000000000000lu, 0xa2f9836e4e441529lu, 0xfc2757d1f534ddc0lu, 0xdb6295993c439041lu,
    0xfe5163abdebbc561lu, 0xb7246e3a424dd2e0lu, 0x06492eea09d1921clu, 0xfe1deb1cb129a73elu,
    0xe88235f52ebb4484lu, 0xe99c7026b45f7e41lu, 0x3991d639835339f4lu, 0x9c845f8bbdf9283blu,
    0x1ff897ffde05980flu, 0xef2f118b5a0a6d1flu, 0x6d367ecf27cb09b7lu, 0x4f463f669e5fea2dlu,
    0x7527bac7ebe5f17blu, 0x3d0739f78a5292ealu, 0x6bfb5fb11f8d5d08lu, 0x56033046fc7b6bablu,
);

// exp(x) = 1 + x + x^2 exp_tail(x), for x from -0.35 to 0.35.
fn exp_tail(x: Float) -> Float {
    var p: Float = 0x1.1f75a3caadff5p-29;
    p = fma(p, x, 0x1.af5282aacdb2ep-26);
    p = fma(p, x, 0x1.27e4da1e12fb1p-22);
    p = fma(p, x, 0x1.71ddfff6573d6p-19);
    p = fma(p, x, 0x1.a01a01a74077ap-16);
    p = fma(p, x, 0x1.a01a01ac9de9ep-13);
    p = fma(p, x, 0x1.6c16c16c16214p-10);
    p = fma(p, x, 0x1.111111110ff8bp-7);
    p = fma(p, x, 0x1.5555555555556p-5);
    p = fma(p, x, 0x1.5555555555557p-3);
    p = fma(p, x, 0x1p-1);
    return p;
}

// log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 log_tail(s^2), for x from 0 to 0.0295.
fn log_tail(x: Float) -> Float {
    var p: Float = 0x1.e0499f72e39b9p-4;
    p = fma(p, x, 0x1.df7a2eafecf14p-4);
    p = fma(p, x, 0x1.1118d458653bcp-3);
    p = fma(p, x, 0x1.3b1395976d2fp-3);
    p = fma(p, x, 0x1.745d177b22bcfp-3);
    p = fma(p, x, 0x1.c71c71c6ea01fp-3);
    p = fma(p, x, 0x1.2492492492524p-2);
    p = fma(p, x, 0x1.999999999999ap-2);
    return p;
}

// sin(r) = r + r^3 sin_tail(r^2), for x from 0 to 0.62.
fn sin_tail(x: Float) -> Float {
    var p: Float = 0x1.5e0711724951fp-33;
    p = fma(p, x, -0x1.ae5fffc91a3e2p-26);
    p = fma(p, x, 0x1.71de378bbd711p-19);
    p = fma(p, x, -0x1.a01a019e7b518p-13);
    p = fma(p, x, 0x1.1111111110b8fp-7);
    p = fma(p, x, -0x1.5555555555555p-3);
    return p;
}

// cos(r) = 1 - r^2 / 2 + r^4 cos_tail(r^2), for x from 0 to 0.62.
fn cos_tail(x: Float) -> Float {
    var p: Float = -0x1.907999e6897e2p-37;
    p = fma(p, x, 0x1.1eeb634b132cdp-29);
    p = fma(p, x, -0x1.27e4fa1272706p-22);
    p = fma(p, x, 0x1.a01a019f4a826p-16);
    p = fma(p, x, -0x1.6c16c16c16955p-10);
    p = fma(p, x, 0x1.5555555555555p-5);
    return p;
}

// asin(t) = t + t^3 asin_tail(t^2), for x from 0 to 0.25.
fn asin_tail(x: Float) -> Float {
    var p: Float = 0x1.d72b2bc8155f8p-6;
    p = fma(p, x, -0x1.e6aaa8a0a04ccp-7);
    p = fma(p, x, 0x1.1d189408314eep-6);
    p = fma(p, x, 0x1.65a9c4dfcf8b2p-8);
    p = fma(p, x, 0x1.52420b04b37bep-7);
    p = fma(p, x, 0x1.782651caa6547p-7);
    p = fma(p, x, 0x1.c9cf07674736ap-7);
    p = fma(p, x, 0x1.1c4d35cf95421p-6);
    p = fma(p, x, 0x1.6e8bb1c8209a2p-6);
    p = fma(p, x, 0x1.f1c71c1db0623p-6);
    p = fma(p, x, 0x1.6db6db6e31f13p-5);
    p = fma(p, x, 0x1.3333333332ecap-4);
    p = fma(p, x, 0x1.5555555555556p-3);
    return p;
}

// atan(t) = t + t^3 atan_tail(t^2), for x from 0 to 0.25.
fn atan_tail(x: Float) -> Float {
    var p: Float = 0x1.6d755fc1636f4p-7;
    p = fma(p, x, -0x1.da5fdeb30e33ep-6);
    p = fma(p, x, 0x1.5ee9281016ed2p-5);
    p = fma(p, x, -0x1.a680f4658c711p-5);
    p = fma(p, x, 0x1.e0955a999ace7p-5);
    p = fma(p, x, -0x1.110025075dddcp-4);
    p = fma(p, x, 0x1.3b128bfd32fbbp-4);
    p = fma(p, x, -0x1.745d0a99d91ep-4);
    p = fma(p, x, 0x1.c71c7173fae64p-4);
    p = fma(p, x, -0x1.2492492404d83p-3);
    p = fma(p, x, 0x1.9999999998dc7p-3);
    p = fma(p, x, -0x1.5555555555554p-2);
    return p;
}

// erf(t) = t + t erf_tail(t^2), for x from 0 to 1.
fn erf_tail(x: Float) -> Float {
    var p: Float = -0x1.ac9585a44fe29p-31;
    p = fma(p, x, 0x1.d76af6ca49787p-27);
    p = fma(p, x, -0x1.5c131500d3f88p-23);
    p = fma(p, x, 0x1.b981d78881a5dp-20);
    p = fma(p, x, -0x1.f4ca838adb73bp-17);
    p = fma(p, x, 0x1.f9a2be4f731a1p-14);
    p = fma(p, x, -0x1.c02db0665e53dp-11);
    p = fma(p, x, 0x1.565bccfa44156p-8);
    p = fma(p, x, -0x1.b82ce31203772p-6);
    p = fma(p, x, 0x1.ce2f21a040f66p-4);
    p = fma(p, x, -0x1.812746b0379c1p-2);
    p = fma(p, x, 0x1.06eba8214db68p-3);
    return p;
}

// erf(t) = 1 - exp(-t^2) erfc_tail((t - 3) / (t + 3)), for x from -0.5 to 0.34.
fn erfc_tail(x: Float) -> Float {
    var p: Float = 0x1.570934484d2d3p-20;
    p = fma(p, x, 0x1.0f20e6643edb2p-19);
    p = fma(p, x, -0x1.0cbe6e6f3a642p-17);
    p = fma(p, x, -0x1.af1ce5b071767p-17);
    p = fma(p, x, 0x1.0cb25ed3674dbp-14);
    p = fma(p, x, 0x1.7b9fbeaf71bd8p-15);
    p = fma(p, x, -0x1.39085c2a16d6ep-11);
    p = fma(p, x, 0x1.73101e7e8a2cp-11);
    p = fma(p, x, 0x1.17c83901e621ap-8);
    p = fma(p, x, -0x1.8fa58eb5a2ed2p-6);
    p = fma(p, x, 0x1.258b13b012762p-4);
    p = fma(p, x, -0x1.336ffbef08df5p-3);
    p = fma(p, x, 0x1.f6ff2041059adp-3);
    p = fma(p, x, -0x1.4e102b9cf8511p-2);
    p = fma(p, x, 0x1.6e9827d229d2dp-3);
    return p;
}

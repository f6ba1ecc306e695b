// A product with its exponent apart. Otherwise one thread's part could overflow and another's be
// zero, and the two would make a NaN. The exponent is an i32's bits.
struct State$N { fraction: $T, exponent: u32 }

fn start$N() -> State$N { return State$N(1, 0); }

fn take$N(value: $T, index: u32) -> State$N {
    let parts = frexp(value);
    let ordinary = (value != 0) & (value - value == 0);
    return State$N(select(value, parts.fract, ordinary), select(0, u32(parts.exp), ordinary));
}

fn pair$N(a: State$N, b: State$N) -> State$N {
    return State$N(a.fraction * b.fraction, a.exponent + b.exponent);
}

fn add$N(state: State$N, batch: State$N) -> State$N { return join$N(state, batch); }
fn place$N(state: State$N, first: vec2<u32>) -> State$N { return state; }

fn join$N(a: State$N, b: State$N) -> State$N {
    let product = take$N(a.fraction * b.fraction, 0);
    let exponent = i32(product.exponent + a.exponent + b.exponent);
    return State$N(product.fraction, u32(clamp(exponent, -0x20000000, 0x20000000)));
}

fn result$N(state: State$N) -> $T {
    let ordinary = (state.fraction != 0) & (state.fraction - state.fraction == 0);
    return select(state.fraction, ldexp(state.fraction, i32(state.exponent)), ordinary);
}

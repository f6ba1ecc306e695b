// A 64-bit sum of narrower integers, in two words.
struct State$N { low: u32, high: u32 }

fn start$N() -> State$N { return State$N(0, 0); }

fn take$N(value: $T, index: u32) -> State$N {
    return State$N(u32(value), select(0, u32(i32(value) >> 31), $S));
}

fn pair$N(a: State$N, b: State$N) -> State$N {
    let low = a.low + b.low;
    return State$N(low, a.high + b.high + u32(low < a.low));
}

fn add$N(state: State$N, batch: State$N) -> State$N { return pair$N(state, batch); }
fn place$N(state: State$N, first: vec2<u32>) -> State$N { return state; }
fn join$N(a: State$N, b: State$N) -> State$N { return pair$N(a, b); }
fn result$N(state: State$N) -> vec2<u32> { return vec2(state.low, state.high); }

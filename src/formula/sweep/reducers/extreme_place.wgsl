// The first NaN, or else the first extreme, and its index in two words.
struct State$N { value: $T, low: u32, high: u32 }

// If no element beats this, all of them equal it, and the first thread's index of 0 is the answer.
fn start$N() -> State$N { return State$N($I, 0, 0); }
fn take$N(value: $T, index: u32) -> State$N { return State$N(value, index, 0); }

fn is_beaten$N(a: State$N, b: State$N) -> bool {
    return ($B) | ((b.value != b.value) & (a.value == a.value));
}

fn choose$N(a: State$N, b: State$N, second: bool) -> State$N {
    return State$N(select(a.value, b.value, second), select(a.low, b.low, second),
                   select(a.high, b.high, second));
}

fn pair$N(a: State$N, b: State$N) -> State$N { return choose$N(a, b, is_beaten$N(a, b)); }
fn add$N(state: State$N, batch: State$N) -> State$N { return pair$N(state, batch); }

fn place$N(state: State$N, first: vec2<u32>) -> State$N {
    let low = state.low + first.x;
    return State$N(state.value, low, first.y + u32(low < first.x));
}

fn join$N(a: State$N, b: State$N) -> State$N {
    let sooner = (b.high < a.high) | ((b.high == a.high) & (b.low < a.low));
    return choose$N(a, b, is_beaten$N(a, b) | (sooner & !is_beaten$N(b, a)));
}

fn result$N(state: State$N) -> vec2<u32> { return vec2(state.low, state.high); }

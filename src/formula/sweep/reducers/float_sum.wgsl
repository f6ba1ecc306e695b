// A sum with what its last rounding lost, so that the error does not grow with the length.
struct State$N { total: $T, error: $T }

fn start$N() -> State$N { return State$N(0, 0); }
fn take$N(value: $T, index: u32) -> State$N { return State$N(value, 0); }
fn pair$N(a: State$N, b: State$N) -> State$N { return State$N(a.total + b.total, 0); }

// Knuth's two-sum. Its error is NaN once the total is not finite, and then is dropped.
fn two_sum$N(a: $T, b: $T) -> State$N {
    let total = a + b;
    let from_b = total - a;
    let error = (a - (total - from_b)) + (b - from_b);
    return State$N(total, select(0, error, error == error));
}

fn add$N(state: State$N, batch: State$N) -> State$N {
    return two_sum$N(state.total, batch.total + state.error);
}

fn place$N(state: State$N, first: vec2<u32>) -> State$N { return state; }

fn join$N(a: State$N, b: State$N) -> State$N {
    let sum = two_sum$N(a.total, b.total);
    return two_sum$N(sum.total, sum.error + (a.error + b.error));
}

fn result$N(state: State$N) -> $T { return state.total; }

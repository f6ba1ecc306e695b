// An operation whose result does not depend on the order.
struct State$N { value: $T }

fn start$N() -> State$N { return State$N($I); }
fn take$N(value: $T, index: u32) -> State$N { return State$N(value); }
fn pair$N(a: State$N, b: State$N) -> State$N { return State$N($C); }
fn add$N(state: State$N, batch: State$N) -> State$N { return pair$N(state, batch); }
fn place$N(state: State$N, first: vec2<u32>) -> State$N { return state; }
fn join$N(a: State$N, b: State$N) -> State$N { return pair$N(a, b); }
fn result$N(state: State$N) -> $T { return state.value; }

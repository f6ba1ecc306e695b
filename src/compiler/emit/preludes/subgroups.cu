// Combines the active lanes below `end`, in order.
template <class T, class F> HELPER T fold_lanes(u32 active, u32 end, T value, T total, F combine) {
  for (u32 left = active; left; left &= left - 1) {
    u32 lane = __ffs(left) - 1;
    T other = lanes_read(active, value, lane);
    total = lane < end ? combine(total, other) : total;
  }
  return total;
}

template <class T, class F> HELPER T reduce(u32 active, T value, T identity, F combine) {
  if (active != ~0u)
    return fold_lanes(active, 32, value, identity, combine);
  for (int distance = 16; distance; distance /= 2)
    value = combine(value, lanes_read_xor(~0u, value, distance));
  return value;
}

template <class T, class F> HELPER T inclusive_scan(u32 active, T value, T identity, F combine) {
  u32 lane = threadIdx.x % 32;
  if (active != ~0u)
    return fold_lanes(active, lane + 1, value, identity, combine);
  for (u32 distance = 1; distance < 32; distance *= 2) {
    T other = lanes_read_below(~0u, value, distance);
    value = lane >= distance ? combine(other, value) : value;
  }
  return value;
}

template <class T, class F> HELPER T exclusive_scan(u32 active, T value, T identity, F combine) {
  u32 lane = threadIdx.x % 32;
  if (active != ~0u)
    return fold_lanes(active, lane, value, identity, combine);
  T before = lanes_read_below(~0u, inclusive_scan(~0u, value, identity, combine), 1);
  return lane ? before : identity;
}


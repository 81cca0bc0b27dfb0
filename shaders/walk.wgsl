// p.axes has an extent and three strides for each axis, from the innermost out. A negative stride wraps around.
fn walk(position: u32) -> vec3u {
  var rest = position;
  var offsets = vec3(0u);
  for (var axis = 0u; axis < RANK; axis++) {
    offsets += select(rest % p.axes[axis].x, rest, axis == RANK - 1u) * p.axes[axis].yzw;
    rest /= p.axes[axis].x;
  }
  return offsets;
}

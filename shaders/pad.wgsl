// p.axes has the result's extent, the input's, and the width of the leading border, from the innermost axis out.
const CONSTANT = 0u;
const REFLECT = 1u;
const EDGE = 2u;

fn source(position: i32, extent: i32) -> i32 {
  if (MODE == CONSTANT) {
    return position;
  }
  if (MODE == REFLECT) {
    return extent - 1 - abs(extent - 1 - abs(position));
  }
  if (MODE == EDGE) {
    return clamp(position, 0, extent - 1);
  }
  // Some drivers give no defined remainder of a negative number.
  return select(extent - 1 - (-1 - position) % extent, position % extent, position >= 0);
}

fn element(i: u32) -> V {
  var rest = i;
  var offset = 0u;
  var stride = 1u;
  for (var axis = 0u; axis < RANK; axis++) {
    let sizes = p.axes[axis];
    let position = u32(source(i32(rest % sizes.x) - i32(sizes.z), i32(sizes.y)));
    if (position >= sizes.y) {
      return V(fill(0u));
    }
    offset += position * stride;
    stride *= sizes.y;
    rest /= sizes.x;
  }
  return x(offset);
}

// Each invocation computes four neighbouring results, so that narrow types fill whole words.
// p.axes has two entries for each axis, from the innermost out: the strides of seven inputs, and then the extent.
var<private> at: array<vec4u, 2>;

fn locate(position: u32) {
  var rest = position;
  at = array(vec4(0u), vec4(0u));
  for (var axis = 0u; axis < RANK; axis++) {
    let extent = p.axes[2u * axis + 1u].w;
    let index = select(rest % extent, rest, axis == RANK - 1u);
    rest /= extent;
    at[0] += index * p.axes[2u * axis];
    at[1] += index * p.axes[2u * axis + 1u];
  }
}

fn each(quad: u32) {
  locate(4u * quad);
  loadQuads();
  var low: vec4u;
  var high: vec4u;
  for (var lane = 0u; lane < 4u; lane++) {
    if (4u * quad + lane < p.elements) {
      let code = evaluate(lane);
      low[lane] = code.x;
      high[lane] = code.y;
    }
    if (IN_ONE_ROW) {
      at[0] += p.axes[0];
      at[1] += p.axes[1];
    } else if (lane < 3u) {
      locate(4u * quad + lane + 1u);
    }
  }
  storeQuad(quad, low, high);
}

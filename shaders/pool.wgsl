// Each invocation pools LANES neighbouring channels, and visits only the taps that lie inside the input.
fn each(i: u32) {
  let output = coordinates(i / p.inner, p.outputs.xyz);
  let start = windowStart(output.xyz);
  let first = tapsBelow(start, vec3(0u));
  let end = tapsBelow(start, p.extent.xyz);
  var total = vec4(select(0.0, -infinity(), KIND >= MAX));
  var best = -1;
  for (var d = first.x; d < end.x; d++) {
    for (var h = first.y; h < end.y; h++) {
      for (var w = first.z; w < end.z; w++) {
        let at = pixel(output.w, start + vec3(d, h, w) * p.dilation.xyz) * p.inner + i % p.inner;
        let values = vec4(x[at]);
        if (KIND < MAX) {
          total += values;
        } else {
          best = select(best, i32(at), !isNaN(values.x) && (best < 0 || values.x > total.x));
          total = select(max(total, values), total, areNaN(values));
        }
      }
    }
  }
  if (KIND == MEAN) {
    let cells = vec3f(max(select(end - first, tapsBelow(start, p.padded.xyz), p.countPadding != 0u), vec3(1u)));
    total /= cells.x * cells.y * cells.z;
  }
  out[i] = result(total, best);
}

// Each invocation convolves four channels at PIXELS neighbouring outputs of a row, and loads each weight once for them all.
// A line with # is repeated for each of those outputs, and one with $ for each of TAPS taps, whose loads are under way together.
const PIXELS = 4u;

fn each(i: u32) {
  let quads = (p.columns + 3u) / 4u;
  let column = i % quads * 4u;
  let block = coordinates(i / quads, vec3(p.outputs.xy, (p.outputs.z + PIXELS - 1u) / PIXELS));
  let output = block.xyz * vec3(1u, 1u, PIXELS);
  let start = windowStart(output);
  var sum# = Quad();
  for (var d = 0u; d < p.kernel.x; d++) {
    for (var h = 0u; h < p.kernel.y; h++) {
      for (var w = 0u; w < p.kernel.z; w += TAPS) {
        let weights$ = quadOfB(vec2(0u), select(p.depth, (d * p.kernel.y + h) * p.kernel.z + w + $u, w + $u < p.kernel.z), column);
        let at#_$ = start + vec3(d, h, w + $u) * p.dilation.xyz + vec3(0u, 0u, #u * p.stride.z);
        let taken#_$ = w + $u < p.kernel.z && inside(at#_$);
        let input#_$ = aQuad(select(0u, pixel(block.w, at#_$), taken#_$) * p.columns + column);
        sum# = select(sum#, sum# + input#_$ * weights$, taken#_$);
      }
    }
  }
  let row = ((block.w * p.outputs.x + output.x) * p.outputs.y + output.y) * p.outputs.z + output.z;
  var sums: array<Quad, PIXELS>;
  sums[#] = sum#;
  for (var n = 0u; n < min(PIXELS, p.outputs.z - output.z); n++) {
    finish(0u, row + n, column, sums[n]);
  }
}

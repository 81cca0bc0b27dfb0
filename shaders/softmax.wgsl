// A tally is the greatest value so far, and the sum of the exponentials relative to it.
alias Tally = vec2f;

fn merge(a: Tally, b: Tally) -> Tally {
  let peak = greater(a.x, b.x);
  return vec2(peak, dot(vec2(a.y, b.y), decays(vec4(a.x, b.x, peak, peak) - peak).xy));
}

fn run(group: u32, thread: u32) {
  let me = join(group, thread);
  let end = select(0u, (me.line + 1u) * p.extent, me.line < p.lines);
  let first = me.line * p.extent + me.place;
  // The start is finite, so that a value of -Inf adds nothing.
  var own = vec2(fromBits(0xff7fffffu), 0.0);
  for (var i = first; i < end; i += p.team) {
    let values = vec4(x[i]);
    for (var lane = 0u; lane < LANES; lane++) {
      own = merge(own, vec2(values[lane], 1.0));
    }
  }
  let total = agree(me, own);
  for (var i = first; i < end; i += p.team) {
    out[i] = narrow(decays(vec4(x[i]) - total.x) / total.y);
  }
}

alias Tally = f32;

fn merge(a: Tally, b: Tally) -> Tally { return a + b; }

fn mean(me: Member, sums: V) -> f32 { return agree(me, dot(vec4(sums), vec4(1.0))) / f32(4u * p.extent); }

fn run(group: u32, thread: u32) {
  let me = join(group, thread);
  let origin = min(me.line, p.lines - 1u) * p.extent;
  let extent = select(0u, p.extent, me.line < p.lines);
  // Sums are taken relative to the first value, so that a flat row gives exactly 0.
  var pivot = 0.0;
  var centre = 0.0;
  if (p.center != 0u) {
    pivot = vec4(x[origin]).x;
    var sums = V();
    for (var i = me.place; i < extent; i += p.team) {
      sums += x[origin + i] - pivot;
    }
    centre = mean(me, sums);
  }
  var squares = V();
  for (var i = me.place; i < extent; i += p.team) {
    let centred = x[origin + i] - pivot - centre;
    squares += centred * centred;
  }
  let factor = inverseSqrt(mean(me, squares) + p.epsilon);
  for (var i = me.place; i < extent; i += p.team) {
    out[origin + i] = affine((x[origin + i] - pivot - centre) * factor, i);
  }
}

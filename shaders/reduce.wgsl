// Reduces each of p.pieces pieces of an axis. A position of NOWHERE marks a tally of no values.
struct Tally { value: f32, position: u32 }

const NOWHERE = 0x7fffffffu;

// NaN beats any number, and the earlier of equals wins.
fn beats(a: Tally, b: Tally) -> bool {
  if (isNaN(a.value) != isNaN(b.value)) {
    return isNaN(a.value);
  }
  if (isNaN(a.value) || a.value == b.value) {
    return a.position < b.position;
  }
  return (a.value > b.value) == (KIND == MAX || KIND == ARG_MAX);
}

fn merge(a: Tally, b: Tally) -> Tally {
  if (KIND < MAX) {
    return Tally(select(a.value + b.value, a.value * b.value, KIND == PRODUCT), 0u);
  }
  if (b.position == NOWHERE || (a.position != NOWHERE && beats(a, b))) {
    return a;
  }
  return b;
}

fn run(group: u32, thread: u32) {
  let me = join(group, thread);
  let piece = me.line / p.inner;
  let origin = piece / p.pieces * p.extent * p.inner + me.line % p.inner;
  let first = piece % p.pieces * p.pieceSize;
  var own = Tally(select(0.0, 1.0, KIND == PRODUCT), NOWHERE);
  for (var i = first + me.place; me.line < p.lines && i < min(first + p.pieceSize, p.extent); i += p.team) {
    own = merge(own, Tally(x[origin + i * p.inner], i));
  }
  let total = agree(me, own);
  if (me.line < p.lines && me.place == 0u) {
    out[me.line] = result(vec4(select(total.value, divide(total.value, p.divisor), KIND == MEAN)), i32(total.position));
  }
}

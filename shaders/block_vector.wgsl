// One row times weights that are quantised in blocks, where each column's codes are whole words in a row.
// A team takes four columns, and its members read neighbouring words.
alias Tally = vec4f;

const CODES = 32u / BITS;

fn merge(a: Tally, b: Tally) -> Tally { return a + b; }

fn run(group: u32, thread: u32) {
  let me = join(group, thread);
  let column = 4u * min(me.line, p.lines - 1u);
  var sums = vec4f();
  for (var k = me.place * CODES; k < p.depth; k += p.team * CODES) {
    let at = offsets(0u, k, column) / CODES;
    // Flipping the top bit of each signed code adds half its range.
    let words = vec4(codeData[at.x], codeData[at.y], codeData[at.z], codeData[at.w]) ^ vec4(SIGN * (0xffffffffu / ((1u << BITS) - 1u)));
    let zero = zeroAt(offsets(2u, k / p.block, column)) + f32(SIGN);
    var inWord = vec4f();
    for (var n = 0u; n < CODES; n += 4u) {
      let factors = quadOfA(0u, k + n);
      for (var lane = 0u; lane < 4u; lane++) {
        inWord += (vec4f(extractBits(words, (n + lane) * BITS, BITS)) - zero) * factors[lane];
      }
    }
    sums += inWord * stepAt(offsets(1u, k / p.block, column));
  }
  let total = agree(me, sums);
  if (me.line < p.lines && me.place == 0u) {
    finish(0u, 0u, column, total);
  }
}

// A running sum or product. Each member totals a stretch of the line, and then runs through it again from the total of those before.
fn run(group: u32, thread: u32) {
  let me = join(group, thread);
  let origin = me.line / p.inner * p.extent * p.inner + me.line % p.inner;
  let size = (p.extent + p.team - 1u) / p.team;
  let end = select(0u, min((me.place + 1u) * size, p.extent), me.line < p.lines);
  var total = START;
  for (var i = me.place * size; i < end; i++) {
    total = merge(total, x[origin + i * p.inner]);
  }
  partial[thread] = total;
  workgroupBarrier();
  total = START;
  for (var place = 0u; place < me.place; place++) {
    total = merge(total, partial[thread - (me.place - place) * p.spacing]);
  }
  for (var i = me.place * size; i < end; i++) {
    total = merge(total, x[origin + i * p.inner]);
    out[origin + i * p.inner] = total;
  }
}

// A product with one row, which reads each weight once. ACROSS threads take four columns each, and the others split the inner dimension.
var<workgroup> partial: array<Quad, THREADS>;

fn run(group: u32, thread: u32) {
  let tiles = (p.columns + 4u * ACROSS - 1u) / (4u * ACROSS);
  let column = (group % tiles * ACROSS + thread % ACROSS) * 4u;
  let origins = walk(group / tiles);
  let row = rowOfA(origins.x, 0u);
  var sum = Quad();
  for (var k = thread / ACROSS * 4u; k < p.depth; k += THREADS / ACROSS * 4u) {
    let factors = quadOfA(row, k);
    for (var n = 0u; n < 4u; n++) {
      sum += quadOfB(origins.yz, k + n, column) * factors[n];
    }
  }
  for (var half = THREADS / 2u; half >= ACROSS; half /= 2u) {
    partial[thread] = sum;
    workgroupBarrier();
    if (thread < half) {
      sum += partial[thread + half];
    }
    workgroupBarrier();
  }
  if (thread < ACROSS && column < p.columns) {
    finish(group / tiles, 0u, column, sum);
  }
}

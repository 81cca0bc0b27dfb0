// Of the updates that name one row, only the last is written, so the result does not depend on the order of threads.
fn each(i: u32) {
  let row = rows[i / p.width];
  if (last[row] == i / p.width) {
    out[row * p.width + i % p.width] = x(i);
  }
}

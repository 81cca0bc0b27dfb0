// The table has p.taps pairs of a position and a weight for each position of the result.
fn each(i: u32) {
  let run = i / p.inner;
  let origin = run / p.picks * p.extent * p.inner + i % p.inner;
  var sum = V();
  for (var tap = 0u; tap < p.taps; tap++) {
    let entry = table[run % p.picks * p.taps + tap];
    sum += x[origin + entry.x * p.inner] * bitcast<f32>(entry.y);
  }
  out[i] = sum;
}

// Gives each of p.picks positions on an axis the input position that pick names.
fn element(i: u32) -> V {
  let run = i / p.inner;
  return x((run / p.picks * p.extent + pick(run % p.picks)) * p.inner + i % p.inner);
}

fn element(i: u32) -> V {
  let run = i / p.inner;
  return x((run / p.picks * p.extent + resolve(index(run % p.picks), p.extent)) * p.inner + i % p.inner);
}

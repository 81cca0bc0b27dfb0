// Packed weights have spare columns, for which the walk leaves the input.
fn element(i: u32) -> V { return x(min(p.start + walk(i).x, p.last)); }

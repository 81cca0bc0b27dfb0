// Calls each once for every number below p.count.
fn run(group: u32, thread: u32) {
  let i = group * THREADS + thread;
  if (i < p.count) {
    each(i);
  }
}

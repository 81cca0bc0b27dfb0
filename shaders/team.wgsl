// A team is p.team threads of a workgroup, p.spacing apart, that share one line of values. Both are powers of two.
struct Member { line: u32, place: u32, thread: u32 }

var<workgroup> partial: array<Tally, THREADS>;

fn join(group: u32, thread: u32) -> Member {
  let inGroup = thread / (p.spacing * p.team) * p.spacing + thread % p.spacing;
  return Member(group * (THREADS / p.team) + inGroup, thread / p.spacing % p.team, thread);
}

// Gives every member the merged tallies of its team. All threads must call it.
fn agree(me: Member, own: Tally) -> Tally {
  partial[me.thread] = own;
  workgroupBarrier();
  for (var half = p.team / 2u; half > 0u; half /= 2u) {
    if (me.place < half) {
      partial[me.thread] = merge(partial[me.thread], partial[me.thread + half * p.spacing]);
    }
    workgroupBarrier();
  }
  let total = partial[me.thread - me.place * p.spacing];
  workgroupBarrier();
  return total;
}

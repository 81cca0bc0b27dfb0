// A product of matrices, in tiles that pass through workgroup memory. The threads are a block of
// ACROSS by DOWN by SPLIT. Each sums EACH rows by four columns, over its share of the inner dimension.
// A line with # is repeated for each of those rows, and one with $ for each row that a thread loads.
const ROWS = DOWN * EACH;
const QUADS = DEPTH / 4u;

var<workgroup> aTile: array<Quad, (ROWS * QUADS)>;
// This also holds a sum from each thread at the end, if SPLIT is above 1.
var<workgroup> bTile: array<Quad, (DEPTH * ACROSS)>;

fn run(group: u32, thread: u32) {
  let tiles = vec2((p.columns + 4u * ACROSS - 1u) / (4u * ACROSS), (p.rows + ROWS - 1u) / ROWS);
  let column = (group % tiles.x * ACROSS + thread % ACROSS) * 4u;
  let firstRow = group / tiles.x % tiles.y * ROWS;
  let batch = group / tiles.x / tiles.y;
  let origins = walk(batch);
  let down = thread / ACROSS % DOWN;
  let share = thread / ACROSS / DOWN;

  let loaded$ = rowOfA(origins.x, min(firstRow + (thread + $u * THREADS) / QUADS, p.rows - 1u));
  var sum# = Quad();
  for (var k = 0u; k < p.depth; k += DEPTH) {
    aTile[thread + $u * THREADS] = quadOfA(loaded$, k + thread % QUADS * 4u);
    for (var at = thread; at < DEPTH * ACROSS; at += THREADS) {
      bTile[at] = quadOfB(origins.yz, k + at / ACROSS, column);
    }
    workgroupBarrier();
    for (var n = 0u; n < QUADS / SPLIT; n++) {
      let quad = n * SPLIT + share;
      let at = 4u * quad * ACROSS + thread % ACROSS;
      let b0 = bTile[at];
      let b1 = bTile[at + ACROSS];
      let b2 = bTile[at + 2u * ACROSS];
      let b3 = bTile[at + 3u * ACROSS];
      let a# = aTile[(#u * DOWN + down) * QUADS + quad];
      sum# = sum# + b0 * a#.x + b1 * a#.y + b2 * a#.z + b3 * a#.w;
    }
    workgroupBarrier();
  }

  if (SPLIT > 1u) {
    sum# = addShares(sum#, thread);
  }
  var sums: array<Quad, EACH>;
  sums[#] = sum#;
  for (var row = 0u; row < EACH && share == 0u && firstRow + row * DOWN + down < p.rows && column < p.columns; row++) {
    finish(batch, firstRow + row * DOWN + down, column, sums[row]);
  }
}

// The threads of the first share get the sum of all.
fn addShares(own: Quad, thread: u32) -> Quad {
  bTile[thread] = own;
  workgroupBarrier();
  var sum = own;
  for (var other = thread + ACROSS * DOWN; thread < ACROSS * DOWN && other < THREADS; other += ACROSS * DOWN) {
    sum += bTile[other];
  }
  workgroupBarrier();
  return sum;
}

// A product of matrices, in tiles that pass through workgroup memory. The threads are a block of
// ACROSS by DOWN by SPLIT. Each sums four rows by four columns, over its share of the inner dimension.
// It loads the next tiles before it multiplies the present ones, which hides the memory's delay.
// A line with # is repeated for each of those rows, and one with $ or ? for each quad that a thread loads of A or of B.
const ROWS = DOWN * 4u;
const QUADS = DEPTH / 4u;
const B_TILE = ROWS * QUADS;

// At the end, this holds every thread's sums, if SPLIT is above 1.
var<workgroup> tile: array<Quad, TILE>;

fn finishInside(batch: u32, row: u32, column: u32, sum: Quad) {
  if (row < p.rows && column < p.columns) {
    finish(batch, row, column, sum);
  }
}

fn run(group: u32, thread: u32) {
  let tiles = vec2((p.columns + 4u * ACROSS - 1u) / (4u * ACROSS), (p.rows + ROWS - 1u) / ROWS);
  let across = thread % ACROSS;
  let down = thread / ACROSS % DOWN;
  let share = thread / ACROSS / DOWN;
  let column = (group % tiles.x * ACROSS + across) * 4u;
  let firstRow = group / tiles.x % tiles.y * ROWS;
  let batch = group / tiles.x / tiles.y;
  let origins = walk(batch);

  let loaded$ = rowOfA(origins.x, min(firstRow + (thread + $u * THREADS) / QUADS, p.rows - 1u));
  var nextA$ = quadOfA(loaded$, thread % QUADS * 4u);
  var nextB? = quadOfB(origins.yz, (thread + ?u * THREADS) / ACROSS, column);
  var sum# = Quad();
  for (var k = DEPTH; k < p.depth + DEPTH; k += DEPTH) {
    tile[thread + $u * THREADS] = nextA$;
    tile[B_TILE + thread + ?u * THREADS] = nextB?;
    workgroupBarrier();
    nextA$ = quadOfA(loaded$, k + thread % QUADS * 4u);
    nextB? = quadOfB(origins.yz, k + (thread + ?u * THREADS) / ACROSS, column);
    for (var n = 0u; n < QUADS / SPLIT; n++) {
      let quad = n * SPLIT + share;
      let b# = tile[B_TILE + (4u * quad + #u) * ACROSS + across];
      let a# = tile[(#u * DOWN + down) * QUADS + quad];
      sum# = sum# + b0 * a#.x + b1 * a#.y + b2 * a#.z + b3 * a#.w;
    }
    workgroupBarrier();
  }

  if (SPLIT == 1u) {
    finishInside(batch, firstRow + #u * DOWN + down, column, sum#);
    return;
  }
  tile[(share * ROWS + #u * DOWN + down) * ACROSS + across] = sum#;
  workgroupBarrier();
  if (thread < ROWS * ACROSS) {
    var sum = Quad();
    for (var other = 0u; other < SPLIT; other++) {
      sum += tile[other * ROWS * ACROSS + thread];
    }
    finishInside(batch, firstRow + thread / ACROSS, column, sum);
  }
}

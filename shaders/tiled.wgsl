// A product of matrices, in tiles that pass through workgroup memory. The threads are a block of
// ACROSS by DOWN by SPLIT. Each sums EACH rows by four columns, over its share of the inner dimension.
const ROWS = DOWN * EACH;
const QUADS = DEPTH / 4u;
const ROWS_LOADED = ROWS * QUADS / THREADS;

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

  var loaded: array<Row, ROWS_LOADED>;
  for (var n = 0u; n < ROWS_LOADED; n++) {
    loaded[n] = rowOfA(origins.x, min(firstRow + (thread + n * THREADS) / QUADS, p.rows - 1u));
  }
  var sums: array<Quad, EACH>;
  for (var k = 0u; k < p.depth; k += DEPTH) {
    for (var n = 0u; n < ROWS_LOADED; n++) {
      aTile[thread + n * THREADS] = quadOfA(loaded[n], k + thread % QUADS * 4u);
    }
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
      for (var row = 0u; row < EACH; row++) {
        let factors = aTile[(row * DOWN + down) * QUADS + quad];
        sums[row] = sums[row] + b0 * factors.x + b1 * factors.y + b2 * factors.z + b3 * factors.w;
      }
    }
    workgroupBarrier();
  }

  for (var row = 0u; row < EACH; row++) {
    var sum = sums[row];
    if (SPLIT > 1u) {
      bTile[thread] = sum;
      workgroupBarrier();
      for (var other = 1u; share == 0u && other < SPLIT; other++) {
        sum += bTile[thread + other * ACROSS * DOWN];
      }
      workgroupBarrier();
    }
    if (share == 0u && firstRow + row * DOWN + down < p.rows && column < p.columns) {
      finish(batch, firstRow + row * DOWN + down, column, sum);
    }
  }
}

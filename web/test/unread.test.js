import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { InferenceSession, Tensor } from "ortolan";
import { cache } from "../../scripts/lib/project.ts";
import { observed } from "./observed.js";

const [HEADS, WIDTH] = [3, 512];
const create = () => InferenceSession.create(join(cache, "fixtures", "growing.onnx"));
const session = await create();

/** The cache of some tokens. No two of its elements are alike. */
function cacheOf(tokens) {
  const head = (index) =>
    tokens.flatMap((token) => Array.from({ length: WIDTH }, (_, i) => (token * HEADS + index) * WIDTH + i));
  return new Tensor("float32", Array.from({ length: HEADS }, (_, index) => head(index)).flat(), [
    HEADS,
    tokens.length,
    WIDTH,
  ]);
}

const run = (past, token, on = session) => on.run({ past, fresh: cacheOf([token]) });
const grow = async (past, token) => (await run(past, token)).present;
const start = [1, 2, 3, 4, 5, 6, 7, 8];
const unreadStart = async () => grow(await grow(cacheOf(start.slice(0, -2)), 7), 8);

test("caches keep their values, however they are branched, fed again and read", async () => {
  const known = [{ tensor: await unreadStart(), tokens: start }];
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let token = 9; token < 70; token++) {
    const { tensor, tokens } = known[Math.max(known.length - 1 - Math.max(below(8) - 4, 0), 0)];
    if (below(12) === 0) assert.deepEqual(tensor, cacheOf(tokens));
    const { present, turned } = await run(tensor, token);
    known.push(
      below(6) ? { tensor: present, tokens: [...tokens, token] } : { tensor: turned, tokens: [token, ...tokens] },
    );
  }
  for (const { tensor, tokens } of known) assert.deepEqual(tensor.data, cacheOf(tokens).data);
});

test("a cache that is fed back unread shares its memory with the next", async () => {
  const caches = [await grow(cacheOf(Array.from({ length: 200 }, (_, token) => token)), 200)];
  const before = process.memoryUsage().arrayBuffers;
  for (let token = 201; token < 250; token++) {
    caches.push((await session.run({ past: caches.at(-1), fresh: cacheOf([token]) }, ["present"])).present);
  }
  assert.ok(process.memoryUsage().arrayBuffers - before < 5 * caches.at(-1).data.byteLength);
});

test("a change to an output reaches the next run, and no other tensor", async () => {
  for (const field of ["data", "cpuData"]) {
    const past = await unreadStart();
    const sibling = await grow(past, 9);
    past[field].set(cacheOf([...start].reverse()).data);
    assert.deepEqual(await grow(past, 9), cacheOf([...[...start].reverse(), 9]));
    assert.deepEqual(sibling, cacheOf([...start, 9]));
  }
});

test("an unread output is a tensor like any other", async () => {
  const other = await create();
  const { present } = await run(await unreadStart(), 9, other);
  await other.release();
  assert.equal(present.location, "cpu");
  assert.deepEqual(structuredClone(present), structuredClone(cacheOf([...start, 9])));

  const [reshaped, misshapen, disposed] = [await unreadStart(), await unreadStart(), await unreadStart()];
  const [dims, fresh] = [
    [1, HEADS * start.length, WIDTH],
    new Tensor("float32", new Float32Array(WIDTH), [1, 1, WIDTH]),
  ];
  reshaped.dims = dims;
  assert.deepEqual(
    await session.run({ past: reshaped, fresh }),
    await session.run({ past: cacheOf(start).reshape(dims), fresh }),
  );
  misshapen.dims = [HEADS, 1, WIDTH];
  await assert.rejects(run(misshapen, 9), /input "past" has the dims \[3,1,512\]/);
  disposed.dispose();
  await assert.rejects(run(disposed, 9), /input "past" is disposed/);
});

function deeplyFrozen(value) {
  if (Object(value) !== value || ArrayBuffer.isView(value) || Object.isFrozen(value)) return value;
  Object.freeze(value);
  for (const key of Reflect.ownKeys(value)) deeplyFrozen(Object.getOwnPropertyDescriptor(value, key).value);
  return value;
}

const copyByDescriptors = (tensor) => Object.create(Tensor.prototype, Object.getOwnPropertyDescriptors(tensor));
const replacing = (field) => (tensor) =>
  Object.defineProperty(tensor, field, { value: cacheOf([...start].reverse()).data, writable: true });

const wrappings = {
  "as it is": (tensor) => tensor,
  observed,
  frozen: Object.freeze,
  "deeply frozen": deeplyFrozen,
  sealed: Object.seal,
  "inherited from": Object.create,
  "copied by its descriptors": copyByDescriptors,
  "with other data": replacing("data"),
  "with other cpuData": replacing("cpuData"),
};

const uses = {
  read: (tensor) => [tensor.location, tensor.data, new Set([tensor.data, tensor.data]).size],
  feed: (tensor) => grow(tensor, 9),
  async write(tensor) {
    await grow(tensor, 9);
    tensor.reshape([tensor.size]).data.fill(5, 0, 9);
    return grow(tensor, 9);
  },
  dispose(tensor, original) {
    if (!Object.isFrozen(tensor)) tensor.dispose();
    return [tensor.location, original.location];
  },
  "dispose of the original"(tensor, original) {
    if (!Object.isFrozen(original)) original.dispose();
    return tensor.location;
  },
  stringify: (_, original) => JSON.stringify(original),
  spread: (_, original) => ({ ...original }),
  transfer: (_, original) => structuredClone(original, { transfer: [original.data.buffer] }),
  print: (_, original) => inspect({ original }),
};

for (const [wrapping, wrap] of Object.entries(wrappings)) {
  test(`an unread output behaves as a tensor that was constructed: ${wrapping}`, async () => {
    for (const [name, use] of Object.entries(uses)) {
      const [unread, constructed] = [await unreadStart(), cacheOf(start)];
      assert.deepEqual(await use(wrap(unread), unread), await use(wrap(constructed), constructed), name);
    }
  });
}

test("an output that is no cache has ordinary fields", async () => {
  const adder = await InferenceSession.create(join(cache, "fixtures", "arithmetic.onnx"));
  const a = cacheOf(start).reshape([(HEADS * start.length * WIDTH) / 2, 2]);
  const { sum } = await adder.run({ a, b: new Tensor("float32", [0, 0]) });
  assert.deepEqual(Object.getOwnPropertyDescriptors(sum), Object.getOwnPropertyDescriptors(a));
});

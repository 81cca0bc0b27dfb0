import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { InferenceSession, Tensor } from "ortolan";
import { cache } from "../../scripts/lib/project.ts";
import { contentsOf, snapshot } from "../src/values.ts";

const session = await InferenceSession.create(join(cache, "fixtures", "containers.onnx"));
const feeds = {
  list: [new Tensor(["a", "é"]), new Tensor("string", [], [0, 2])],
  maps: [new Map([[2n ** 60n, 0.5]]), new Map(), new Map([[-1n, 2]])],
  names: new Map([["", "x"]]),
  maybe: new Tensor("float32", [1]),
};
const echoed = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [`${name}Out`, value]));

test("sequences, maps and optionals come back as they went in", async () => {
  assert.deepEqual(await session.run(feeds), echoed(feeds));
  const empty = { list: [], maps: [], names: new Map(), maybe: null };
  assert.deepEqual(await session.run(empty), echoed(empty));
  assert.deepEqual(await session.run(feeds, ["namesOut"]), { namesOut: feeds.names });
});

test("an optional may be left out, and an int64 key may be a number", async () => {
  const { maybeOut, mapsOut } = await session.run({ list: [], names: new Map(), maps: [new Map([[3, 4]])] });
  assert.deepEqual([maybeOut, mapsOut], [null, [new Map([[3n, 4]])]]);
});

test("metadata describes containers", () => {
  const values = { name: "maps", isTensor: true, type: "float32", shape: [] };
  const map = { name: "maps", isTensor: false, kind: "map", key: "int64", item: values };
  assert.deepEqual(session.inputMetadata[1], { name: "maps", isTensor: false, kind: "sequence", item: map });
});

test("a value of the wrong form is named", async () => {
  for (const [wrong, message] of [
    [{ list: feeds.maybe }, /"list" is missing, or is not an array/],
    [{ list: [feeds.maybe] }, /"list\[0\]" has type float32; expected string/],
    [{ maps: [{ 1: 2 }] }, /member 0 of input "maps" is missing, or is not a Map/],
    [{ names: new Map([[1, "x"]]) }, /keys of input "names" has type string/],
    [{ maybe: [feeds.maybe] }, /"maybe" is missing, or is not a tensor/],
  ]) {
    await assert.rejects(session.run({ ...feeds, ...wrong }), { code: "INVALID_INPUT", message });
  }
  await assert.rejects(session.run(feeds, { listOut: feeds.maybe }), { message: /"listOut" is not a tensor/ });
});

test("the input of a run that has to wait is copied, even from a Node Buffer", () => {
  const pixels = Buffer.of(1, 2);
  const held = snapshot(contentsOf("x", { type: "uint8", data: pixels, dims: [2] }));
  pixels.fill(0);
  assert.deepEqual([...held.data], [1, 2]);
});

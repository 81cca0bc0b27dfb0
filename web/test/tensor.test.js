import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { Tensor } from "ortolan";

test("the constructor infers, converts and shares as onnxruntime-web's does", () => {
  const floats = new Float32Array(6);
  for (const [tensor, type, data, dims] of [
    [new Tensor(floats, [2, 3]), "float32", floats, [2, 3]],
    [new Tensor("int64", [16000n], []), "int64", BigInt64Array.of(16000n), []],
    [new Tensor("int64", [1, 2]), "int64", BigInt64Array.of(1n, 2n), [2]],
    [new Tensor([true, false]), "bool", Uint8Array.of(1, 0), [2]],
    [new Tensor(["a"]), "string", ["a"], [1]],
    [new Tensor(Uint8ClampedArray.of(7)), "uint8", Uint8Array.of(7), [1]],
    [new Tensor("uint4", Uint8Array.of(1, 2), [3]), "uint4", Uint8Array.of(1, 2), [3]],
    [new Tensor("float32", [], [0, 2 ** 40]), "float32", new Float32Array(), [0, 2 ** 40]],
  ]) {
    assert.deepEqual([tensor.type, tensor.data, tensor.dims, tensor.location], [type, data, dims, "cpu"]);
  }
  assert.equal(new Tensor(floats).reshape([3, 2]).data, floats);
  assert.equal(new Tensor("float32", runInNewContext("new Float32Array(4)")).size, 4);
});

test("the constructor refuses fields that disagree", () => {
  for (const args of [
    ["float32", new Int32Array(1)],
    ["float32", [1, 2], [3]],
    ["float32", [1], [-1, -1]],
    ["float32", [1], [0.5, 2]],
    ["bfloat16", [1]],
    ["string", [1]],
    ["int64", [1.5]],
    ["complex64", [1]],
    [[1, 2]],
  ]) {
    assert.throws(() => new Tensor(...args), { code: "INVALID_INPUT" }, JSON.stringify(args));
  }
});

test("a disposed tensor has no data", async () => {
  const tensor = new Tensor("int8", [1]);
  assert.equal(await tensor.getData(), tensor.data);
  tensor.dispose();
  assert.equal(tensor.location, "none");
  assert.throws(() => tensor.data, /disposed/);
});

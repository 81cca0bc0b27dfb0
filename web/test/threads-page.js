// Runs in Node and in a page.

/** Gives random inputs. An open size is 1 on the first axis, and `size` on the others. */
function feedsFor(library, session, size) {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state / 2 ** 31;
  };
  return Object.fromEntries(
    session.inputMetadata.map(({ name, type, shape }) => {
      const dims = shape.map((extent, axis) => (typeof extent === "number" ? extent : axis ? size : 1));
      const length = dims.reduce((a, b) => a * b);
      const token = () => (name === "input_ids" ? BigInt(Math.round(2000 + 900 * random())) : 1n);
      const data = type === "int64" ? BigInt64Array.from({ length }, token) : Float32Array.from({ length }, random);
      return [name, new library.Tensor(type, data, dims)];
    }),
  );
}

export function create(library, model, numThreads) {
  library.env.wasm.numThreads = numThreads;
  return library.InferenceSession.create(model, { executionProviders: ["wasm"] });
}

/** Returns the bits of the first output, and the threads that took part. */
export async function runOnce(library, session, size) {
  const { data } = (await session.run(feedsFor(library, session, size)))[session.outputNames[0]];
  return { bits: new Int32Array(data.buffer), threads: session.placement.threads };
}

/**
 * Runs a model on one thread, and then on `numThreads` until that many take part, or it has made `attempts`.
 * It returns the most that did, and whether every result had the same bits.
 */
export async function compare(library, model, { numThreads, size = 64, attempts = 300 }) {
  const several = await create(library, model, numThreads);
  const one = await create(library, model, 1);
  const expected = await runOnce(library, one, size);
  let [threads, equal] = [0, expected.threads === 1];
  for (let attempt = 0; attempt < attempts && threads < numThreads; attempt++) {
    const result = await runOnce(library, several, size);
    threads = Math.max(threads, result.threads);
    equal &&= result.bits.length === expected.bits.length && result.bits.every((bits, i) => bits === expected.bits[i]);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  await Promise.all([one.release(), several.release()]);
  return { threads, equal };
}

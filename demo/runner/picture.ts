import { InferenceSession, type Ortolan, Tensor, timed } from "./ortolan.ts";

let current: { key: string; session: Ortolan.InferenceSession } | undefined;

/** Runs a model from RGBA bytes to RGBA bytes. With no providers, Ortolan chooses. */
export async function paint(model: string, executionProviders: string[], { data, width, height }: ImageData) {
  const key = `${model} ${executionProviders}`;
  if (current?.key !== key) {
    const session = await InferenceSession.create(model, { executionProviders });
    await current?.session.release();
    current = { key, session };
  }
  const { session } = current;
  const image = new Tensor("uint8", new Uint8Array(data.buffer), [1, height, width, 4]);
  const [{ picture }, milliseconds] = await timed(() => session.run({ image }));
  const { data: bytes, dims } = picture as Ortolan.Tensor<"uint8">;
  const pixels = new ImageData(new Uint8ClampedArray(bytes), dims[2] as number);
  return { pixels, milliseconds, placement: session.placement };
}

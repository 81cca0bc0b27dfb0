// Runs in the page, for gpu.ts.
import type * as Ortolan from "../../web/src/exports.ts";
import { liveBuffers } from "../bench/gpu-calls.ts";
import type { Counts } from "./gpu.ts";

declare const ortolan: typeof Ortolan;

export async function count(): Promise<Counts> {
  const model = await (await fetch("/soak/elementwise.onnx")).arrayBuffer();
  const providers = new Set<string>();
  const open = () => ortolan.InferenceSession.create(model, { executionProviders: ["webgpu"] });
  const run = async (session: Awaited<ReturnType<typeof open>>, rows: number) => {
    await session.run({ x: new ortolan.Tensor(new Float32Array(rows * 64), [rows, 64]) });
    providers.add(session.placement.provider);
  };
  const sample = async (times: number, work: (index: number) => Promise<void>) => {
    const counts = [];
    for (let i = 1; i <= times; i++) {
      await work(i);
      if (i % (times / 5) === 0) counts.push(liveBuffers.size);
    }
    return counts;
  };
  const lasting = await open();
  const runs = await sample(10_000, (i) => run(lasting, 1 + ((i * 37) % 499)));
  await lasting.release();
  const sessions = await sample(1000, async () => {
    const session = await open();
    await run(session, 3);
    await session.release();
  });
  return { runs, sessions, providers: [...providers] };
}

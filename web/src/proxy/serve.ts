// The worker's side of env.wasm.proxy. It holds ordinary sessions.
import { env } from "../env.ts";
import { failure, OrtolanError } from "../error.ts";
import { platform } from "../platform.ts";
import { InferenceSession } from "../session.ts";
import { BUILD } from "../version.ts";
import { type Calls, pack, type Reply, type Request } from "./messages.ts";

type Handlers = {
  [Name in keyof Calls]: (
    argument: Parameters<Calls[Name]>[0],
    id: number,
    transfer: ArrayBuffer[],
  ) => Promise<ReturnType<Calls[Name]>>;
};

const sessions = new Map<number, InferenceSession>();
const loading = new Map<number, AbortController>();

const send = (reply: Reply, transfer: ArrayBuffer[] = []) => postMessage(reply, { transfer });

const handlers: Handlers = {
  greet: async () => BUILD,

  async create({ source, options, reportsProgress, locations, flags }, id) {
    platform.locate = (name) => locations[name];
    Object.assign(env.wasm, flags.wasm);
    Object.assign(env.webgpu, flags.webgpu);
    const controller = new AbortController();
    loading.set(id, controller);
    const session = await InferenceSession.create(source, {
      ...options,
      signal: controller.signal,
      onProgress: reportsProgress ? (progress) => send({ id, progress }) : undefined,
    }).finally(() => loading.delete(id));
    sessions.set(id, session);
    return { inputs: session.inputMetadata, outputs: session.outputMetadata, placement: session.placement };
  },

  async run({ session: id, feeds, fetches, timed, timeout }, _, transfer) {
    const session = sessions.get(id) as InferenceSession;
    if (timed) session.startProfiling();
    const results = await session.run(feeds, fetches, { timeout }).catch((cause) => {
      if (timed) session.endProfiling();
      throw cause;
    });
    const outputs = Object.entries(results).map(([name, value]) => [name, pack(value, ({ data }) => data, transfer)]);
    const milliseconds = timed ? session.endProfiling().map((step) => step.milliseconds) : [];
    return { outputs: Object.fromEntries(outputs), placement: session.placement, milliseconds };
  },

  async release({ session: id }) {
    loading.get(id)?.abort();
    await sessions.get(id)?.release();
    sessions.delete(id);
  },
};

export async function answer({ id, call, argument }: Request): Promise<void> {
  const transfer: ArrayBuffer[] = [];
  try {
    send({ id, result: await handlers[call](argument as never, id, transfer) }, transfer);
  } catch (cause) {
    const error = cause instanceof OrtolanError ? cause : failure("INTERNAL", `the proxy worker failed: ${cause}`);
    send({ id, error: { ...error, message: error.message } });
  }
}

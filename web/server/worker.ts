// The entry point of ortolan/server: the glue around wasm/worker. That of syumai/workers
// starts a Go instance for each request. This keeps one, and its models, for the life of the isolate.
// @ts-expect-error The build takes it from the Go installation.
import "wasm_exec.js";
import kernels from "../ortolan-relaxed-simd.wasm";
import program from "./server.wasm";

declare class Go {
  importObject: { gojs: WebAssembly.ModuleImports };
  exited: boolean;
  run(instance: WebAssembly.Instance): Promise<void>;
  _resume(): void;
}

type Env = Record<string, unknown>;
type RunCommands = (code: number, end: number, frame: number) => void;

/** What syumai/workers takes as its runtime context. Go fills in `binding`, or says why it cannot serve. */
interface Context {
  env: Env;
  binding: { handleRequest?(request: Request): Promise<Response> };
  failure?: string;
}

const refusal = (status: number, error: string) => Response.json({ error }, { status });

class Instance extends Go {
  readonly context: Context;
  /** Stays above 0 if Go traps, or is stopped in the middle of a call for taking too much CPU time. */
  #depth = 0;

  constructor(
    env: Env,
    readonly settings: string,
  ) {
    super();
    this.context = { env, binding: {} };
    let runCommands: RunCommands;
    const instance = new WebAssembly.Instance(program, {
      gojs: {
        ...this.importObject.gojs,
        // A timer would die with the request that set it. Go's own, for housekeeping, fire when the next one comes.
        "runtime.scheduleTimeoutEvent": () => {},
        "runtime.clearTimeoutEvent": () => {},
      },
      workers: { ready() {} },
      kernels: { run: ((code, end, frame) => runCommands(code, end, frame)) satisfies RunCommands },
    });
    const memory = instance.exports.mem as WebAssembly.Memory;
    runCommands = new WebAssembly.Instance(kernels, { env: { memory } }).exports.run as RunCommands;
    // Go reads the global before `run` returns.
    Reflect.set(globalThis, "context", this.context);
    void this.run(instance);
    Reflect.deleteProperty(globalThis, "context");
  }

  override _resume(): void {
    this.#depth++;
    super._resume();
    this.#depth--;
  }

  async answer(request: Request): Promise<Response> {
    const { binding, failure } = this.context;
    if (failure || !binding.handleRequest) return refusal(500, `the Worker is set up wrongly: ${failure}`);
    try {
      return await binding.handleRequest(request);
    } catch (cause) {
      // Short of a crash, syumai/workers rejects only a request whose URL it cannot parse.
      if (!this.broken) return refusal(400, "the URL is invalid");
      console.error(cause);
      return refusal(500, "the runtime crashed, and the next request starts it again");
    }
  }

  get broken(): boolean {
    return this.exited || this.#depth > 0;
  }
}

let current: Instance | undefined;

export default {
  async fetch(request: Request, env: Env, execution: { waitUntil(work: Promise<unknown>): void }): Promise<Response> {
    // An isolate may outlive a change of its variables and secrets.
    const settings = JSON.stringify([
      env.TOKEN,
      env.ALLOW_ANONYMOUS,
      env.MODELS,
      env.MAX_BODY_BYTES,
      env.MAX_MEMORY_BYTES,
      env.MAX_PAUSE_MS,
    ]);
    if (!current || current.broken || current.settings !== settings) current = new Instance(env, settings);
    const response = current.answer(request);
    // If the client leaves, Go must still finish, so that it gives back what the request holds.
    execution.waitUntil(response);
    return response;
  },
};

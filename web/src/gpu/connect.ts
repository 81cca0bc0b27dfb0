import { env } from "../env.ts";
import { Queue } from "../queue.ts";

export interface GpuRequest {
  /** Set where the caller named no provider. It rules out software adapters, and work that is too small to pay. */
  selective: boolean;
  device?: GPUDevice;
  /** The share by which a step's results may differ from the CPU's, or 0 for no comparison. */
  tolerance: number;
}

const COMPUTE_STAGE = 4;
const MAX_SHARED_PIPELINES = 256;
const LOSS_MILLISECONDS = 50;
/** After so long, the browser's own delay in noticing the end of a run no longer matters. */
const PROMPT_MILLISECONDS = 10;
/** The value of GPUMapMode.READ, which exists only where WebGPU does. */
const MAP_READ = 1;

/** What all sessions on one device share. */
export class Connection {
  /** Says why the device is gone, once it is. */
  lost: string | undefined;
  readonly #whenLost: Promise<string>;
  readonly #layouts = new Map<number, GPUBindGroupLayout>();
  /** In the order of last use. */
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();
  static readonly #all = new WeakMap<GPUDevice, Connection>();

  private constructor(readonly device: GPUDevice) {
    this.#whenLost = device.lost.then(({ reason, message }) => {
      this.lost = `the GPU device was lost (${message || reason})`;
      return this.lost;
    });
  }

  static to(device: GPUDevice): Connection {
    const connection = Connection.#all.get(device) ?? new Connection(device);
    Connection.#all.set(device, connection);
    return connection;
  }

  /** A read fails a moment before the device says that it is lost, which is the better explanation. */
  explain(otherwise: string): Promise<string> {
    return Promise.race([
      this.#whenLost,
      new Promise<string>((done) => setTimeout(done, LOSS_MILLISECONDS, otherwise)),
    ]);
  }

  /**
   * Maps the start of a buffer once the GPU is done with it. Chromium looks for finished work only every 2 ms,
   * or when a command arrives. So a wait begins with a series of empty commands, each sent when the last is answered.
   */
  async map(buffer: GPUBuffer, size: number): Promise<void> {
    const mapped = buffer.mapAsync(MAP_READ, 0, size);
    let until = performance.now() + PROMPT_MILLISECONDS;
    const prompt = async () => {
      while (performance.now() < until) {
        this.device.pushErrorScope("validation");
        const answer = this.device.popErrorScope();
        // Where the answer comes at once, as in Deno, asking again would only block the event loop.
        if ((await Promise.race([answer, "pending"])) !== "pending") return;
        await answer;
      }
    };
    prompt().catch(() => {});
    try {
      await mapped;
    } finally {
      until = 0;
    }
  }

  /** As webgpu.Layout describes it. */
  layout(reads: number, status: number): GPUBindGroupLayout {
    let layout = this.#layouts.get(2 * reads + status);
    if (!layout) {
      const buffers: GPUBufferBindingLayout[] = [
        { type: "uniform", hasDynamicOffset: true },
        { type: "storage" },
        ...Array(reads).fill({ type: "read-only-storage" }),
        ...Array(status).fill({ type: "storage" }),
      ];
      const entries = buffers.map((buffer, binding) => ({ binding, buffer, visibility: COMPUTE_STAGE }));
      layout = this.device.createBindGroupLayout({ entries });
      this.#layouts.set(2 * reads + status, layout);
    }
    return layout;
  }

  pipeline(code: string, group: GPUBindGroupLayout): Promise<GPUComputePipeline> {
    const { device } = this;
    const pipeline =
      this.#pipelines.get(code) ??
      device.createComputePipelineAsync({
        layout: device.createPipelineLayout({ bindGroupLayouts: [group] }),
        compute: { module: device.createShaderModule({ code }), entryPoint: "main" },
      });
    pipeline.catch(() => this.#pipelines.delete(code));
    this.#pipelines.delete(code);
    this.#pipelines.set(code, pipeline);
    if (this.#pipelines.size > MAX_SHARED_PIPELINES) this.#pipelines.delete(this.#pipelines.keys().next().value ?? "");
    return pipeline;
  }
}

export const messageOf = (cause: unknown): string => (cause as Error | undefined)?.message ?? String(cause);

export const isSoftware = ({ isFallbackAdapter, vendor, architecture, description }: GPUAdapterInfo): boolean =>
  isFallbackAdapter ||
  /swiftshader|llvmpipe|lavapipe|warp|basic render/i.test(`${vendor} ${architecture} ${description}`);

const SOFTWARE = "the only GPU adapter is a software one, which is slower than the CPU kernels";

/** The device of all sessions that name none: the caller's `env.webgpu.device`, or else one that Ortolan has requested. */
let shared: { device: GPUDevice; requested: boolean } | undefined;
/** Requests take turns, so that sessions that start together get one device. */
const requests = new Queue();

async function sharedDevice(selective: boolean): Promise<GPUDevice> {
  if (shared && !(shared.requested && Connection.to(shared.device).lost)) return shared.device;
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) throw new Error("navigator.gpu is absent");
  const { powerPreference = "high-performance", forceFallbackAdapter } = env.webgpu;
  // An adapter gives only one device.
  const adapter =
    (!shared && env.webgpu.adapter) || (await gpu.requestAdapter({ powerPreference, forceFallbackAdapter }));
  if (!adapter) throw new Error("there is no GPU adapter");
  if (selective && isSoftware(adapter.info)) throw new Error(SOFTWARE);
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter
    .requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } })
    .catch((cause) => {
      throw new Error(`the GPU adapter refused a device (${messageOf(cause)})`);
    });
  shared = { device, requested: true };
  env.webgpu.adapter = adapter;
  return device;
}

const awaitDevice = (selective: boolean): Promise<GPUDevice> => requests.add(() => sharedDevice(selective));

// Programs for onnxruntime-web await this before their first session, and read it directly after that.
Object.defineProperty(env.webgpu, "device", {
  get: () => (shared && !Connection.to(shared.device).lost ? shared.device : awaitDevice(false)),
  set(device: GPUDevice | undefined) {
    shared = device && { device, requested: false };
  },
});

/** Gives a connection, or the reason why there is none. */
export async function connect({ selective, device }: GpuRequest): Promise<Connection | string> {
  try {
    const connection = Connection.to(device ?? (await awaitDevice(selective)));
    return connection.lost ?? (selective && isSoftware(connection.device.adapterInfo) ? SOFTWARE : connection);
  } catch (cause) {
    return messageOf(cause);
  }
}

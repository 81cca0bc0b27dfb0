// Runs in a page, and gives the scenarios of gpu.test.js what they share.
import { during, liveBuffers } from "../../scripts/bench/gpu-calls.ts";

Object.assign(globalThis, {
  load: (name, provider = "webgpu", options = {}) =>
    ortolan.InferenceSession.create(`/fixtures/${name}.onnx`, { executionProviders: [provider], ...options }),

  wave: (...dims) =>
    new ortolan.Tensor(
      Float32Array.from({ length: dims.reduce((a, b) => a * b) }, (_, i) => Math.sin(i + dims.length)),
      dims,
    ),

  /** The greatest difference between the outputs and those of the CPU. */
  async error(name, feeds, outputs) {
    const session = await load(name, "wasm");
    const expected = await session.run(feeds);
    await session.release();
    let worst = 0;
    for (const [output, { data, dims }] of Object.entries(expected)) {
      if (String(outputs[output].dims) !== String(dims)) return Number.POSITIVE_INFINITY;
      const found = await outputs[output].getData();
      for (let i = 0; i < data.length; i++) worst = Math.max(worst, Math.abs(Number(data[i] - found[i])));
    }
    return worst;
  },

  during,
  liveBuffers,

  /** Runs a session, and says where it ran and whether it was right. */
  async outcome(name, session, feeds) {
    const right = (await error(name, feeds, await session.run(feeds))) < 1e-4;
    const { provider, reason } = session.placement;
    return { right, provider, reason };
  },

  pretendHardware() {
    const info = { get: () => ({ vendor: "a maker", isFallbackAdapter: false }) };
    Object.defineProperty(GPUAdapter.prototype, "info", info);
    Object.defineProperty(GPUDevice.prototype, "adapterInfo", info);
  },

  newDevice: async () => (await navigator.gpu.requestAdapter()).requestDevice(),

  upload(device, { data, dims, type }, usage = GPUBufferUsage.STORAGE) {
    const buffer = device.createBuffer({ size: data.byteLength, usage: usage | GPUBufferUsage.COPY_DST });
    device.queue.writeBuffer(buffer, 0, data);
    return ortolan.Tensor.fromGpuBuffer(buffer, { dataType: type, dims });
  },

  /** Calls `interfere` just before the device's next submit. */
  beforeSubmit(device, interfere) {
    device.queue.submit = (commands) => {
      delete device.queue.submit;
      interfere();
      device.queue.submit(commands);
    };
  },

  refusal: (promise) =>
    promise.then(
      () => "no error",
      ({ message }) => message,
    ),
});

// Runs in the page. It counts the calls that any runtime makes to WebGPU.

export type Calls = Record<string, number>;

let calls: Calls = {};

/** The buffers that have been created and not destroyed. */
export const liveBuffers = new Set<unknown>();

const counted = {
  GPUDevice: ["createBuffer", "createBindGroup", "createComputePipeline", "createComputePipelineAsync"],
  GPUQueue: ["submit", "writeBuffer"],
  GPUBuffer: ["mapAsync", "destroy"],
  GPUComputePassEncoder: ["dispatchWorkgroups", "dispatchWorkgroupsIndirect"],
};

for (const [owner, names] of Object.entries(counted)) {
  const prototype = Reflect.get(globalThis, owner)?.prototype;
  for (const name of prototype ? names : []) {
    const original = prototype[name];
    prototype[name] = function (this: unknown, ...args: unknown[]): unknown {
      calls[name] = (calls[name] ?? 0) + 1;
      const result = original.apply(this, args);
      if (name === "createBuffer") liveBuffers.add(result);
      if (name === "destroy") liveBuffers.delete(this);
      return result;
    };
  }
}

/** Gives the number of each call that is made until `work` ends. */
export async function during(work: () => Promise<unknown>): Promise<Calls> {
  calls = {};
  await work();
  return { ...calls };
}

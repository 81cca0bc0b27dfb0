let latest: WeakRef<WebAssembly.Memory> | undefined;

const { instantiate } = WebAssembly;
WebAssembly.instantiate = (async (module: WebAssembly.Module, imports: WebAssembly.Imports) => {
  const instance = await instantiate(module, imports);
  if (instance.exports.memory) latest = new WeakRef(instance.exports.memory as WebAssembly.Memory);
  return instance;
}) as typeof instantiate;

/** The size of the latest session's wasm memory, which never shrinks. */
export const memoryBytes = (): number => latest?.deref()?.buffer.byteLength ?? 0;

// Wraps a bundled Worker, to report the size of its wasm memories, which the inspector does not show.
import worker from "./worker.js";

const memories = new Set();

function track(instance) {
  for (const value of Object.values(instance.exports)) if (value instanceof WebAssembly.Memory) memories.add(value);
  return instance;
}

const { instantiate, Instance } = WebAssembly;
WebAssembly.instantiate = (...args) => instantiate(...args).then(track);
WebAssembly.Instance = new Proxy(Instance, { construct: (_, args) => track(new Instance(...args)) });

export default {
  fetch(request, env, context) {
    if (!request.url.endsWith("/wasm-bytes")) return worker.fetch(request, env, context);
    return Response.json([...memories].reduce((sum, { buffer }) => sum + buffer.byteLength, 0));
  },
};

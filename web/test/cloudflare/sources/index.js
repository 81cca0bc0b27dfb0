// Loads models in each way that a Worker can. The test puts arithmetic.onnx beside this file.
import { InferenceSession, inspect, Tensor } from "ortolan";
import server from "ortolan/server";
import { Tensor as SubpathTensor } from "ortolan/wasm";
import bundled from "./arithmetic.onnx";

const early = await InferenceSession.create(bundled);

const assets = async (env, name) => (await env.ASSETS.fetch(`https://assets.invalid/${name}`)).arrayBuffer();

const sessions = {
  "/global": async () => early,
  "/bundled": () => InferenceSession.create(bundled),
  "/assets": async (env) => InferenceSession.create(await assets(env, "arithmetic.onnx")),
  "/gpu": () => InferenceSession.create(bundled, { executionProviders: ["webgpu"] }),
};

export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith("/v2")) {
      // Go reads the clock whenever it is entered, so this throws through it, as a trap would.
      if (request.headers.has("Crash")) Object.defineProperty(performance, "now", { value: null, configurable: true });
      else delete performance.now;
      const TOKEN = request.headers.get("New-Token");
      return server.fetch(request, { TOKEN, MODELS: { arithmetic: "BYTES" }, BYTES: bundled }, context);
    }
    if (pathname === "/inspect") return Response.json(await inspect(bundled));
    const session = await sessions[pathname](env);
    const { sum } = await session.run({
      a: new Tensor("float32", [1, 2, 3, 4], [2, 2]),
      b: new SubpathTensor("float32", [10, 20]),
    });
    return Response.json({ sum: [...sum.data], placement: session.placement });
  },
};

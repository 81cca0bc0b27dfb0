// The Worker in JavaScript that is measured. A body is the inputs' bytes, and an answer is the first output's.
import { InferenceSession, Tensor } from "ortolan";
import { once } from "./once.js";

const arrays = { float32: Float32Array, int64: BigInt64Array };

const loadSession = once(async (env) =>
  InferenceSession.create(await (await env.BUCKET.get("model.onnx")).arrayBuffer()),
);

export default {
  async fetch(request, env, context) {
    if (request.method === "GET") return new Response();
    const session = await loadSession(env, context);
    const body = await request.arrayBuffer();
    const feeds = {};
    let offset = 0;
    for (const { name, type, dims } of env.INPUTS) {
      const count = dims.reduce((a, b) => a * b);
      feeds[name] = new Tensor(type, new arrays[type](body, offset, count), dims);
      offset += feeds[name].data.byteLength;
    }
    const outputs = await session.run(feeds);
    body.transfer(0); // This frees it now. V8 lets tens of megabytes of dead buffers build up.
    return new Response(outputs[session.outputNames[0]].data);
  },
};

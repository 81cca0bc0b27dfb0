// Runs model.onnx, from an R2 bucket, on tensors that are posted as {"x": {"dims": [1, 2], "data": [3, 4]}}.
// It answers anyone. The Worker in ../server has a token and limits.
import { InferenceSession, Tensor } from "ortolan";
import { once } from "./once.js";

const loadSession = once(async (env) => {
  const file = await env.BUCKET.get("model.onnx");
  if (!file) throw new Error("the bucket has no model.onnx");
  return InferenceSession.create(await file.arrayBuffer());
});

function describe({ type, dims, data }) {
  return { type, dims, data: Array.from(data, (element) => (typeof element === "bigint" ? Number(element) : element)) };
}

export default {
  async fetch(request, env, context) {
    const session = await loadSession(env, context);
    if (request.method !== "POST") return Response.json(session.inputMetadata);
    try {
      const body = await request.json();
      const feeds = session.inputMetadata.map(({ name, type }) => {
        if (!body[name]) throw new Error(`input "${name}" is missing`);
        return [name, new Tensor(type, body[name].data, body[name].dims)];
      });
      const outputs = await session.run(Object.fromEntries(feeds));
      return Response.json(Object.fromEntries(session.outputNames.map((name) => [name, describe(outputs[name])])));
    } catch (error) {
      return Response.json({ error: error.message }, { status: 400 });
    }
  },
};

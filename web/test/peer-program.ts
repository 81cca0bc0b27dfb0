// A program in onnxruntime-web's idioms. package.test.js checks its types against both packages, and does not run it.
import type { Env, OnnxValue, TensorConstructor, TensorFromImageDataOptions, TypedTensor } from "onnxruntime-web";
import * as ort from "onnxruntime-web";
import { env, InferenceSession, Tensor } from "onnxruntime-web/webgpu";

const flags: Env.WebAssemblyFlags = env.wasm;
flags.numThreads = Math.min(4, flags.numThreads ?? 1);
flags.wasmPaths = { wasm: new URL("https://example.com/ort.wasm") };
env.logLevel = "error";
env.webgpu.profiling = {
  mode: "default",
  ondata: (data) => console.log(data.kernelName, data.endTime - data.startTime),
};

interface Settings extends InferenceSession.SessionOptions {
  label: string;
}

export async function load(model: string | Uint8Array, provider: InferenceSession.ExecutionProviderConfig) {
  const gpu: InferenceSession.WebGpuExecutionProviderOption = { name: "webgpu", preferredLayout: "NHWC" };
  const settings: Settings = {
    label: "classifier",
    executionProviders: [provider, gpu, { name: "webnn", deviceType: "npu" }, "wasm"],
    graphOptimizationLevel: "all",
    preferredOutputLocation: { logits: "gpu-buffer" },
    externalData: [{ path: "weights", data: new Blob([]) }],
  };
  const factory: ort.InferenceSessionFactory = InferenceSession;
  return typeof model === "string" ? factory.create(model, settings) : ort.InferenceSession.create(model, settings);
}

export async function classify(session: InferenceSession, image: ImageData): Promise<number> {
  const options: TensorFromImageDataOptions = { resizedWidth: 224, resizedHeight: 224, norm: { mean: [1, 2, 3] } };
  const feeds: Record<string, OnnxValue> = { image: await Tensor.fromImage(image, options) };
  for (const input of session.inputMetadata) {
    if (!input.isTensor) continue;
    const dims = input.shape.map((extent) => (typeof extent === "number" ? extent : 1));
    feeds[input.name] ??= new Tensor(input.type, [0], dims);
  }
  const named: InferenceSession.FeedsType = feeds;
  const run: InferenceSession.RunOptions = { tag: String(named.image.size), logSeverityLevel: 3 };
  const results: InferenceSession.OnnxValueMapType = await session.run(named, ["logits"], run);
  const logits = results.logits as TypedTensor<"float32">;
  const location: Tensor.DataLocation = logits.location;
  const values =
    location === "gpu-buffer" || logits.location === "ml-tensor" ? await logits.getData(true) : logits.data;
  console.log(logits.toDataURL({ format: "RGB" }), logits instanceof Tensor);
  await session.release();
  return values.indexOf(Math.max(...values));
}

export function tensors<T extends Tensor.Type>(make: TensorConstructor, type: T, data: Tensor.DataTypeMap[T]) {
  const doubled: number = 2 * new make(new Float32Array(4), [2, 2]).reshape([4]).data[0];
  const id: bigint = new Tensor("int64", [1, 2]).data[0];
  const word: string = new Tensor(["one"]).data[0];
  const element: Tensor.ElementTypeMap["bool"] = true;
  const any: Tensor = new Tensor(type, data, [data.length]);
  // @ts-expect-error: the types are not all `any`.
  new Tensor("float33", [1]);
  return [doubled, id, word, element, any.data as Float32Array];
}

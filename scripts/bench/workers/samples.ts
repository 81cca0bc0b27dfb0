// The requests of the load test, and the answers that onnxruntime-web gives for them.
import { join } from "node:path";
import * as ort from "onnxruntime-web";
import { modelFolder } from "../../lib/real-models.ts";
import { noise } from "../inputs.ts";
import { paragraph } from "../language.ts";

export interface Input {
  name: string;
  type: "float32" | "int64";
  dims: number[];
}

export interface Load {
  name: string;
  model: string;
  inputs: Input[];
  /** The share of their range that outputs may differ by. */
  tolerance: number;
  /** Gives the data of each input, which differs for each sample. */
  make(sample: number): (Float32Array | BigInt64Array)[];
}

export const loads: Load[] = [
  {
    name: `MiniLM-L6 quantised, ${paragraph.length} tokens`,
    model: "minilm-quantized",
    inputs: ["input_ids", "attention_mask", "token_type_ids"].map((name) => ({
      name,
      type: "int64",
      dims: [1, paragraph.length],
    })),
    tolerance: 0.1,
    make(sample) {
      const words = paragraph.slice(1, -1);
      const ids = [...paragraph.slice(0, 1), ...words.splice(7 * sample), ...words, ...paragraph.slice(-1)];
      return [ids, ids.map(() => 1), ids.map(() => 0)].map((values) => BigInt64Array.from(values, BigInt));
    },
  },
  {
    name: "MobileNetV2, 224²",
    model: "mobilenetv2",
    inputs: [{ name: "input", type: "float32", dims: [1, 3, 224, 224] }],
    tolerance: 1e-3,
    make(sample) {
      const grain = noise(sample);
      return [Float32Array.from({ length: 3 * 224 * 224 }, (_, i) => Math.sin(i / (3 + sample)) + 0.1 * grain())];
    },
  },
];

export const fileOf = ({ model }: Load) => join(modelFolder, `${model}.onnx`);

export interface Sample {
  parts: Buffer[];
  /** Throws unless the bytes are the right output. */
  check(answer: Buffer): void;
}

export async function makeSamples(load: Load, count: number): Promise<Sample[]> {
  ort.env.wasm.numThreads = 1;
  const peer = await ort.InferenceSession.create(fileOf(load));
  const samples: Sample[] = [];
  for (let sample = 0; sample < count; sample++) {
    const arrays = load.make(sample);
    const feeds = load.inputs.map(({ name, type, dims }, i) => [
      name,
      new ort.Tensor(type, arrays[i] as Float32Array, dims),
    ]);
    const [output] = Object.values(await peer.run(Object.fromEntries(feeds)));
    const wanted = output?.data as Float32Array;
    const sorted = wanted.toSorted();
    const allowed = load.tolerance * ((sorted.at(-1) as number) - (sorted[0] as number));
    let accepted: Buffer | undefined;
    samples.push({
      parts: arrays.map((array) => Buffer.from(array.buffer)),
      // After the first, an answer must be the very same, so no request can have had a part in another's.
      check(answer) {
        const close = (value: number, i: number) => Math.abs(value - answer.readFloatLE(4 * i)) <= allowed;
        const right = accepted ? answer.equals(accepted) : answer.length === wanted.byteLength && wanted.every(close);
        if (!right) throw new Error(`${load.name}: an answer for sample ${sample} is wrong`);
        accepted = answer;
      },
    });
  }
  await peer.release();
  return samples;
}

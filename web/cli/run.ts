import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InferenceSession, Tensor, type Value } from "../src/index.ts";
import { type Command, UsageError } from "./command.ts";
import { inputOperands, readFeeds } from "./feeds.ts";
import { encodeNpy } from "./npy.ts";
import { encodeTensorProto } from "./tensor-proto.ts";
import { asJson, shapeText, table } from "./text.ts";

const PREVIEW_ELEMENTS = 8;
const PREVIEW_CHARACTERS = 200;

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? Number.NaN : Number.POSITIVE_INFINITY);
}

/** Types narrower than 16 bits stay as the bytes that encode them. */
function elementsOf({ type, data }: Tensor<Tensor.AnyType>, limit?: number): unknown[] {
  const elements = Array.from<unknown>(data.slice(0, limit));
  if (type === "bool") return elements.map(Boolean);
  if (type === "bfloat16") return [...new Float32Array(Uint32Array.from(elements, (b) => Number(b) << 16).buffer)];
  return type === "float16" && data instanceof Uint16Array ? (elements as number[]).map(fromHalf) : elements;
}

function plain(value: Value): unknown {
  if (value instanceof Tensor) return { type: value.type, dims: value.dims, data: elementsOf(value) };
  return value instanceof Map ? Object.fromEntries(value) : (value?.map(plain) ?? null);
}

function preview(value: Value): string {
  if (!(value instanceof Tensor)) return asJson(plain(value)).trimEnd().slice(0, PREVIEW_CHARACTERS);
  const shown = elementsOf(value, PREVIEW_ELEMENTS).map((element) => {
    if (typeof element === "string") return JSON.stringify(element.slice(0, PREVIEW_CHARACTERS));
    return value.type.includes("float") ? Number((element as number).toPrecision(6)) : element;
  });
  return shown.join(" ") + (value.data.length > PREVIEW_ELEMENTS ? " ..." : "");
}

/** A model chooses the names, so they keep no character that could lead out of the folder, and no two share a file. */
function fileStem(name: string, taken: Set<string>): string {
  const safe = name.slice(0, 100).replace(/^[.-]|^$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))|[^\w.-]/gi, "_");
  let stem = safe;
  for (let copy = taken.size; taken.has(stem.toLowerCase()); copy++) stem = `${safe}-${copy}`;
  taken.add(stem.toLowerCase());
  return stem;
}

function write(outputs: [string, Value][], folder: string, format: string): string[] {
  const taken = new Set<string>();
  const files = outputs.map(([name, value]) => {
    const stem = join(folder, fileStem(name, taken));
    // With a plain .json, a model could name its output after package.json.
    if (!(value instanceof Tensor)) return { path: `${stem}.output.json`, contents: asJson(plain(value)) };
    try {
      return {
        path: `${stem}.${format}`,
        contents: format === "pb" ? encodeTensorProto(name, value) : encodeNpy(value),
      };
    } catch (cause) {
      throw new UsageError(`cannot write output "${name}": ${(cause as Error).message}`);
    }
  });
  mkdirSync(folder, { recursive: true });
  for (const { path, contents } of files) {
    // A link of that name is replaced, because it may lead out of the folder.
    rmSync(path, { force: true });
    writeFileSync(path, contents, { flag: "wx" });
  }
  return files.map(({ path }) => path);
}

export const run: Command = {
  summary: "Run a model once. An input is a .npy file, a .pb file, a JSON value or a folder of input_N.pb.",
  operands: inputOperands,
  options: {
    output: { short: "o", value: "FOLDER", help: "Write each output to a file there, named after it." },
    format: { value: "npy|pb", help: "The format of those files. The default is npy." },
  },
  async run(model, rest, flags) {
    const [folder, format = "npy"] = [flags.output?.at(-1), flags.format?.at(-1)];
    if (format !== "npy" && format !== "pb") throw new UsageError(`--format has "${format}"; expected npy or pb`);
    if (flags.format && !folder) throw new UsageError("--format needs --output");
    const session = await InferenceSession.create(model);
    const results = await session.run<Value>(Object.fromEntries(await readFeeds(session, rest)));
    const outputs = session.outputNames.map((name): [string, Value] => [name, results[name] ?? null]);
    const files = folder ? write(outputs, folder, format) : [];
    const json = () => ({
      outputs: outputs.map(([name, value], i) => {
        if (!(value instanceof Tensor)) return { name, ...(folder ? { file: files[i] } : { value: plain(value) }) };
        return {
          name,
          type: value.type,
          dims: value.dims,
          ...(folder ? { file: files[i] } : { data: elementsOf(value) }),
        };
      }),
    });
    const row = ([name, value]: [string, Value], i: number) => [
      name,
      value instanceof Tensor ? value.type + shapeText(value.dims) : "",
      files[i] ?? preview(value),
    ];
    return { json, text: () => table(outputs.map(row)) };
  },
};

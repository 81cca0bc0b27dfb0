// Reads the inputs that the command line names.
import { existsSync, readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { reasonOf } from "../src/error.ts";
import { type InferenceSession, Tensor, type ValueMetadata } from "../src/index.ts";
import { UsageError } from "./command.ts";
import { decodeNpy } from "./npy.ts";
import { decodeTensorProto } from "./tensor-proto.ts";

export const inputOperands = "MODEL [[NAME=]INPUT...]";

/** The type of a tensor, or of one that is optional. */
const tensorTypeOf = (input: ValueMetadata) => (!input.isTensor && input.kind === "optional" ? input.item : input).type;

/** A number, a bool, a string, or nested lists of them, in JSON. */
function literal(input: ValueMetadata, text: string): Tensor<Tensor.AnyType> {
  let level: unknown[] = [JSON.parse(text)];
  const dims: number[] = [];
  for (let first = level[0]; Array.isArray(first); first = level[0]) {
    const { length } = first;
    if (!level.every((row) => Array.isArray(row) && row.length === length))
      throw new Error("its rows differ in length");
    dims.push(length);
    level = level.flat();
  }
  const type = tensorTypeOf(input) ?? "float32";
  const expected = type === "string" ? ["string"] : ["number", "boolean"];
  if (!level.every((element) => expected.includes(typeof element)))
    throw new Error(`expected a list of ${expected[0]}s`);
  const tensor = new Tensor(type, level as number[], dims);
  const held = (element: unknown, i: number) =>
    Number.isSafeInteger(Number(element)) && Number(tensor.data[i]) === Number(element);
  if (/int|bool/.test(type) && !level.every(held)) throw new Error(`${type} cannot hold all of its numbers exactly`);
  return tensor;
}

async function read(input: ValueMetadata, source: string): Promise<Tensor<Tensor.AnyType>> {
  const extension = extname(source).toLowerCase();
  try {
    if (extension === ".npy") return decodeNpy(readFileSync(source));
    if (extension === ".pb") return await decodeTensorProto(readFileSync(source));
    if (!existsSync(source) && /^\s*([-\d["]|true|false)/.test(source)) return literal(input, source);
    throw new Error("expected a .npy file, a .pb file or a JSON value");
  } catch (cause) {
    throw new UsageError(`cannot read ${source} as input "${input.name}": ${reasonOf(cause as Error)}`);
  }
}

/** A folder stands for its input_0.pb, input_1.pb and so on, as in ONNX's test data. */
function expand(source: string): string[] {
  if (!existsSync(source) || !statSync(source).isDirectory()) return [source];
  const files: string[] = [];
  while (existsSync(join(source, `input_${files.length}.pb`))) files.push(join(source, `input_${files.length}.pb`));
  return files;
}

/** Operands without a name go, in order, to the inputs that no operand names. */
export async function readFeeds(
  { inputMetadata }: InferenceSession,
  operands: string[],
): Promise<Map<string, Tensor<Tensor.AnyType>>> {
  const feeds = new Map<string, Tensor<Tensor.AnyType>>();
  const expected = `the model's inputs are ${JSON.stringify(inputMetadata.map(({ name }) => name))}`;
  const unnamed: string[] = [];
  for (const operand of operands) {
    const input = inputMetadata.find(({ name }) => operand.startsWith(`${name}=`));
    if (input && feeds.has(input.name)) throw new UsageError(`input "${input.name}" is given twice`);
    if (input) feeds.set(input.name, await read(input, operand.slice(input.name.length + 1)));
    else if (/^[^["]*=/.test(operand) && !existsSync(operand))
      throw new UsageError(`${operand} names no input; ${expected}`);
    else unnamed.push(...expand(operand));
  }
  for (const source of unnamed) {
    const input = inputMetadata.find(({ name }) => !feeds.has(name));
    if (!input) throw new UsageError(`${source} is one input too many; ${expected}`);
    feeds.set(input.name, await read(input, source));
  }
  return feeds;
}

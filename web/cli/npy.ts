// NumPy's .npy format.
import { type ArrayClass, type ElementType, type TensorType, typeByName } from "../src/element-types.ts";
import { Tensor } from "../src/index.ts";

const MAGIC = Buffer.from("\x93NUMPY", "latin1");
const ALIGNMENT = 64;

// biome-ignore format: a row for each kind
const types = new Map<string, TensorType>([
  ["b1", "bool"], ["f2", "float16"], ["f4", "float32"], ["f8", "float64"],
  ["i1", "int8"], ["i2", "int16"], ["i4", "int32"], ["i8", "int64"],
  ["u1", "uint8"], ["u2", "uint16"], ["u4", "uint32"], ["u8", "uint64"],
]);

function parseHeader(file: Buffer) {
  const version = file[6] ?? 0;
  if (!file.subarray(0, 6).equals(MAGIC) || file.length < 12) throw new Error("it is not a .npy file");
  if (version < 1 || version > 3) throw new Error(`it has version ${version} of the .npy format; expected 1 to 3`);
  const start = version === 1 ? 10 : 12;
  const end = start + file.readUIntLE(8, start - 8);
  const header = file.toString("latin1", start, end);
  const [, order, kind = "", width] = /['"]descr['"]\s*:\s*['"]([<>|=]?)([a-zA-Z])(\d*)['"]/.exec(header) ?? [];
  const fortran = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header)?.[1];
  const shape = /['"]shape['"]\s*:\s*\(([\d\s,L]*)\)/.exec(header)?.[1];
  if (kind === "O") throw new Error("it holds pickled objects; save an array of numbers or of str");
  if (!kind || !fortran || shape === undefined) throw new Error("its header does not describe a plain array");
  const dims = (shape.match(/\d+/g) ?? []).map(Number);
  return { bigEndian: order === ">", kind, width: Number(width), fortran: fortran === "True", dims, end };
}

/** Copies elements whose first axis varies fastest to the order in which the last does. */
function toRowMajor(source: Buffer, target: Buffer, dims: number[], size: number): void {
  for (let from = 0; from < target.length; from += size) {
    let [rest, to] = [from / size, 0];
    for (const extent of dims) [rest, to] = [Math.floor(rest / extent), to * extent + (rest % extent)];
    source.copy(target, to * size, from, from + size);
  }
}

function textOf(element: Buffer, wide: boolean): string {
  const points = wide ? Array.from({ length: element.length / 4 }, (_, i) => element.readUInt32LE(4 * i)) : [];
  const text = wide ? points.map((point) => String.fromCodePoint(point)).join("") : element.toString();
  let end = text.length;
  while (text[end - 1] === "\0") end--;
  return text.slice(0, end);
}

export function decodeNpy(file: Buffer): Tensor<Tensor.AnyType> {
  const { bigEndian, kind, width, fortran, dims, end } = parseHeader(file);
  const type = (kind === "U" || kind === "S") && width > 0 ? "string" : types.get(kind + width);
  if (!type) throw new Error(`it has the dtype ${kind}${width}, which no tensor has`);
  const size = kind === "U" ? 4 * width : width;
  const count = dims.reduce((a, b) => a * b, 1);
  if (file.length - end !== count * size) {
    throw new Error(`it has ${Math.max(file.length - end, 0)} bytes of data; expected ${count * size} for [${dims}]`);
  }
  const data = Buffer.from(new ArrayBuffer(count * size));
  if (fortran) toRowMajor(file.subarray(end), data, dims, size);
  else file.copy(data, 0, end);
  const unit = kind === "U" ? 4 : kind === "S" ? 1 : size;
  if (bigEndian && unit > 1) data[unit === 2 ? "swap16" : unit === 4 ? "swap32" : "swap64"]();
  if (type === "string") {
    const element = (_: unknown, i: number) => textOf(data.subarray(i * size, (i + 1) * size), kind === "U");
    return new Tensor("string", Array.from({ length: count }, element), dims);
  }
  return new Tensor(type, new ((typeByName.get(type) as ElementType).array as ArrayClass)(data.buffer), dims);
}

function payloadOf({ type, data }: Tensor<Tensor.AnyType>): [descr: string, payload: Uint8Array] {
  if (Array.isArray(data)) {
    const points = data.map((text) => Array.from(text, (character) => character.codePointAt(0) as number));
    const width = points.reduce((most, { length }) => Math.max(most, length), 1);
    const payload = new Uint32Array(width * data.length);
    for (const [i, element] of points.entries()) payload.set(element, i * width);
    return [`<U${width}`, new Uint8Array(payload.buffer)];
  }
  const code = [...types].find(([, name]) => name === type)?.[0];
  if (!code) throw new Error(`NumPy has no dtype for ${type}; use --format pb`);
  return [(code.endsWith("1") ? "|" : "<") + code, new Uint8Array(data.buffer, data.byteOffset, data.byteLength)];
}

export function encodeNpy(tensor: Tensor<Tensor.AnyType>): Buffer {
  const [descr, payload] = payloadOf(tensor);
  const shape = tensor.dims.join(", ") + (tensor.dims.length === 1 ? "," : "");
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape}), }`;
  const header = `${fields.padEnd(Math.ceil((fields.length + 11) / ALIGNMENT) * ALIGNMENT - 11)}\n`;
  return Buffer.concat([MAGIC, Uint8Array.of(1, 0, header.length, header.length >> 8), Buffer.from(header), payload]);
}

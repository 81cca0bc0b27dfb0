// Damages ONNX files. Most changes keep the encoding whole, so that they reach the later stages.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

type Draw = (below: number) => number;

export const readSeeds = (folder: string): Uint8Array[] =>
  readdirSync(folder)
    .filter((name) => name.startsWith("seed-"))
    .sort()
    .map((name) => readFileSync(join(folder, name)));

const NUMBERS = [
  0,
  1,
  2,
  3,
  4,
  5,
  6,
  7,
  9,
  10,
  11,
  13,
  64,
  1000,
  2 ** 16,
  2 ** 24,
  2 ** 31,
  2 ** 32,
  2 ** 40,
  2 ** 62,
  -1,
  -2,
];
const [VARINT, BYTES, FIXED32] = [0, 2, 5];

function varint(value: number): number[] {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

interface Field {
  tag: number;
  value: number[];
}

/** Gives no fields for bytes that are not a message. */
function parse(bytes: number[]): Field[] {
  const fields: Field[] = [];
  let at = 0;
  const read = () => {
    let value = 0;
    for (let unit = 1, more = true; more; unit *= 128) {
      const byte = bytes[at++] ?? 0;
      [value, more] = [value + (byte & 127) * unit, byte > 127];
    }
    return value;
  };
  while (at < bytes.length) {
    const tag = read();
    const kind = tag & 7;
    if (tag < 8 || tag > 255 || ![VARINT, BYTES, FIXED32].includes(kind)) return [];
    const size = kind === BYTES ? read() : 4;
    const start = at;
    if (kind === VARINT) read();
    else at += size;
    fields.push({ tag, value: bytes.slice(start, at) });
  }
  return at === bytes.length ? fields : [];
}

function damage(bytes: number[], draw: Draw): number[] {
  const fields = parse(bytes);
  if (fields.length === 0 || draw(60) === 0) {
    const changed = [...bytes];
    changed[draw(bytes.length)] = [draw(256), draw(8), 255, 127][draw(4)] as number;
    return changed;
  }
  // Of two fields, the longer is more likely to be a part of the graph.
  const [first, second] = [fields[draw(fields.length)], fields[draw(fields.length)]] as [Field, Field];
  const field = draw(3) > 0 && second.value.length > first.value.length ? second : first;
  const choice = draw(24);
  if (choice === 0) fields.splice(fields.indexOf(field), 1);
  else if (choice === 1) fields.splice(fields.indexOf(field), 0, field);
  else if (choice === 2 && first.tag === second.tag) [first.value, second.value] = [second.value, first.value];
  else if ((field.tag & 7) === VARINT) field.value = varint(NUMBERS[draw(NUMBERS.length)] as number);
  else field.value = damage(field.value, draw);
  return fields.flatMap(({ tag, value }) => varint(tag).concat((tag & 7) === BYTES ? varint(value.length) : [], value));
}

/** The same index always gives the same file, which differs from its seed. */
export function mutant(seeds: Uint8Array[], index: number): Uint8Array {
  let state = Math.imul(index + 1, 0x9e3779b1);
  const draw: Draw = (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * below);
  };
  const seed = seeds[index % seeds.length] as Uint8Array;
  let bytes = [...seed];
  do bytes = damage(bytes, draw);
  while (draw(4) === 0 || Buffer.from(bytes).equals(seed));
  return Uint8Array.from(bytes);
}

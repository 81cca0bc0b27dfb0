// Holds outputs to expected ones, with the tolerances of internal/cases.
import type { TensorType } from "../../web/src/element-types.ts";
import type { Value } from "../../web/src/values.ts";
import type { PlainTensor, PlainValue } from "./decode.ts";

/** Decodes a float with a sign bit, whose greatest exponent is for infinity and NaN. */
const ieee = (exponentBits: number, fractionBits: number) => (code: number) => {
  const [greatest, unit] = [2 ** exponentBits - 1, 2 ** fractionBits];
  const [exponent, fraction] = [(code >> fractionBits) & greatest, (code % unit) / unit];
  const sign = code >> (exponentBits + fractionBits) ? -1 : 1;
  if (exponent === greatest) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (Math.min(exponent, 1) + fraction) * 2 ** (Math.max(exponent, 1) - (greatest >> 1));
};

/** The types whose arrays hold codes, of which several may be near or the same. All other codes must be equal. */
const decoders: Partial<Record<TensorType, (code: number) => number>> = {
  float16: ieee(5, 10),
  bfloat16: ieee(8, 7),
  float8e5m2: ieee(5, 2),
  float8e4m3fn: (code) => (code % 128 === 127 ? Number.NaN : code),
};

/** ONNX's own tolerance, or two units in the last place of a 16-bit type. */
const ONNX_TOLERANCE = 1e-3;
const tolerances: Partial<Record<TensorType, number>> = {
  float32: ONNX_TOLERANCE,
  float64: ONNX_TOLERANCE,
  float16: 2 ** -9,
  bfloat16: 2 ** -6,
};

function agree(got: unknown, want: unknown, tolerance: number | undefined): boolean {
  if (got === want || Object.is(got, want)) return true;
  if (!tolerance || typeof got !== "number" || typeof want !== "number") return false;
  return Number.isFinite(want) && Math.abs(got - want) <= 1e-6 + tolerance * Math.abs(want);
}

function elements({ type, data }: Pick<PlainTensor, "type" | "data">): ArrayLike<unknown> {
  const decode = decoders[type];
  if (!decode || Array.isArray(data)) return data;
  const holder = data.BYTES_PER_ELEMENT === 2 ? Uint16Array : Uint8Array;
  return Float64Array.from(new holder(data.buffer as ArrayBuffer, data.byteOffset, data.length), decode);
}

function form(value: Value | PlainValue): string {
  if (value === null) return "an empty optional";
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  return value instanceof Map ? `a map of ${value.size}` : `${value.type}[${value.dims}]`;
}

/** Throws at the first difference. `where` starts the message. */
export function compare(where: string, got: Value, want: PlainValue): void {
  const differ = (part: string, a: unknown, b: unknown) => new Error(`${where}${part} is ${a}, want ${b}`);
  if (form(got) !== form(want)) throw differ("", form(got), form(want));
  if (Array.isArray(want)) {
    for (const [i, member] of want.entries()) compare(`${where}[${i}]`, (got as Value[])[i] as Value, member);
  } else if (want instanceof Map) {
    for (const [key, value] of want) {
      const found = (got as typeof want).get(key);
      if (!agree(found, value, ONNX_TOLERANCE)) throw differ(`, at key ${key},`, found, value);
    }
  } else if (want) {
    const [a, b] = [elements(got as PlainTensor), elements(want)];
    for (let i = 0; i < b.length; i++) {
      if (!agree(a[i], b[i], tolerances[want.type])) throw differ(`, at element ${i},`, a[i], b[i]);
    }
  }
}

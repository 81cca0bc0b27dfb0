// What the commands have in common.
import type { InspectOptions } from "../src/index.ts";

export class UsageError extends Error {
  readonly code = "USAGE";
}

/** One with a `value` takes an argument, which that names in the help. */
type Options = Record<string, { help: string; value?: string; short?: string }>;

/** Each option that is given, with its arguments in order. */
export type Flags = Partial<Record<string, string[]>>;

export interface Command {
  summary: string;
  operands: string;
  options: Options;
  run(model: string, rest: string[], flags: Flags): Promise<{ json(): unknown; text(): string[]; status?: number }>;
}

export const commonOptions: Options = {
  json: { help: "Print one JSON value." },
  help: { short: "h", help: "Print this." },
};

export const sizeOptions: Options = {
  dim: { value: "NAME=SIZE", help: "Set a symbolic dimension, as in batch=4. It may be repeated." },
  shape: { value: "INPUT=SIZES", help: "Set an input's whole shape, as in x=1,3,224,224. It may be repeated." },
};

export function wholeNumber(option: string, text: string, least = 0): number {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`--${option} has "${text}"; expected a whole number of ${least} or more`);
}

export function sizesOf(flags: Flags): Required<Pick<InspectOptions, "freeDimensionOverrides" | "shapes">> {
  const pairs = <Value>(option: string, convert: (text: string) => Value) =>
    Object.fromEntries(
      (flags[option] ?? []).map((pair) => {
        const split = pair.lastIndexOf("=");
        if (split < 1) throw new UsageError(`--${option} has "${pair}"; expected ${sizeOptions[option]?.value}`);
        return [pair.slice(0, split), convert(pair.slice(split + 1).trim())];
      }),
    );
  const extents = (text: string) => text.replace(/^[[(]\s*|,?\s*[\])]$/g, "").split(/\s*[,x×]\s*/);
  return {
    freeDimensionOverrides: pairs("dim", (text) => wholeNumber("dim", text)),
    shapes: pairs("shape", (text) => (extents(text).join() ? extents(text) : []).map((n) => wholeNumber("shape", n))),
  };
}

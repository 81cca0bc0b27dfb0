// What a page and its proxy worker send each other.
import type { Progress } from "../download.ts";
import type { ErrorDetails } from "../error.ts";
import type { FileSource, SessionOptions } from "../options.ts";
import type { Placement } from "../placement.ts";
import type { ModuleName } from "../platform.ts";
import { Tensor } from "../tensor.ts";
import type { Feed, TensorLike, Value, ValueMetadata } from "../values.ts";

/** The calls that the worker answers. A session is named by the id of the request that created it. */
export interface Calls {
  /** Gives the worker's build. */
  greet(): string;
  create(request: {
    source: FileSource;
    options: SessionOptions;
    reportsProgress: boolean;
    locations: Record<ModuleName, string>;
    flags: { wasm: object; webgpu: object };
  }): { inputs: readonly ValueMetadata[]; outputs: readonly ValueMetadata[]; placement: Placement };
  run(request: {
    session: number;
    feeds: Record<string, Feed>;
    fetches: readonly string[];
    timed: boolean;
    timeout: number;
  }): {
    outputs: Record<string, Feed>;
    placement: Placement;
    /** Each step's time, if the run was timed. */
    milliseconds: number[];
  };
  /** Also stops a session's loading. */
  release(request: { session: number }): void;
}

export type Request = { id: number; call: keyof Calls; argument: unknown };
export type Reply = { id: number } & ({ result: unknown } | { error: ErrorDetails } | { progress: Progress });

const isTensor = (value: Feed): value is TensorLike => value != null && "dims" in value;

/** Gives a value in a form that survives `postMessage`. `own` gives each tensor's data, whose buffers are added to `transfer`. */
export function pack(value: Feed, own: (tensor: TensorLike) => TensorLike["data"], transfer: ArrayBuffer[]): Feed {
  if (Array.isArray(value)) return value.map((member) => pack(member, own, transfer));
  if (!isTensor(value)) return value && new Map(value as Map<never, never>);
  const data = own(value);
  if (!Array.isArray(data)) transfer.push(data.buffer as ArrayBuffer);
  return { type: value.type, data, dims: [...value.dims] };
}

export function unpack(value: Feed): Value {
  if (Array.isArray(value)) return value.map(unpack);
  return isTensor(value) ? new Tensor(value.type, value.data, value.dims) : (value as Value);
}

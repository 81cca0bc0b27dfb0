// What a model takes and gives: tensors, and sequences, maps and optionals of them.

import { type Contents, checkContents, checkDims, checkGpuContents, type GpuContents, invalid } from "./contents.ts";
import { type CommonType, type TensorType, typeByNumber } from "./element-types.ts";
import type { Tensor } from "./tensor.ts";
import { defer, unreadOf } from "./unread.ts";

/** Any object with these fields is accepted as a tensor. */
export type TensorLike = Pick<Tensor, "type" | "data" | "dims">;

/** A key or a value of a map. As in tensors, an int64 is a bigint, and an input may give a number for it. */
export type Scalar = number | bigint | string;

/** An output. A sequence is an array, and an optional is its content or null. */
export type Value = Tensor | Value[] | Map<Scalar, Scalar> | null;

/** An input. */
export type Feed = TensorLike | readonly Feed[] | ReadonlyMap<Scalar, Scalar> | null | undefined;

export interface TensorMetadata {
  readonly name: string;
  readonly isTensor: true;
  /** Other element types appear too, and undefined in a model that declares none. */
  readonly type: CommonType;
  /** A dynamic dimension is its name, or "". */
  readonly shape: readonly (number | string)[];
}

export interface ContainerMetadata {
  readonly name: string;
  readonly isTensor: false;
  readonly kind: keyof typeof containerTypes;
  /** The type of a map's keys. */
  readonly key?: TensorType;
  /** A sequence's members, a map's values or an optional's content. */
  readonly item: ValueMetadata;
  readonly type?: undefined;
  readonly shape?: undefined;
}

export type ValueMetadata = TensorMetadata | ContainerMetadata;

/** The numbers that core/tensor gives to containers. */
export const containerTypes = { sequence: -1, map: -2, optional: -3 } as const;

/** An input or an output, as wasm/runtime describes it. */
export type Declaration = { name: string; type: number } & (
  | { shape: (number | string)[] }
  | { key: number; item: Declaration }
);

export function describe(declared: Declaration): ValueMetadata {
  const { name, type } = declared;
  if ("shape" in declared)
    return { name, isTensor: true, type: typeByNumber.get(type)?.name as CommonType, shape: declared.shape };
  const common = { name, isTensor: false, item: describe(declared.item) } as const;
  if (type === containerTypes.map) return { ...common, kind: "map", key: typeByNumber.get(declared.key)?.name };
  return { ...common, kind: type === containerTypes.sequence ? "sequence" : "optional" };
}

/** An input in the form that is staged. A map's items are its keys and its values. */
export type Checked = Contents | GpuContents | { container: number; items: Checked[] };

export function contentsOf(subject: string, value: unknown): Contents {
  if (typeof value !== "object" || value === null || !("type" in value)) {
    throw invalid(subject, "is missing, or is not a tensor");
  }
  if ((value as Tensor).location === "none") throw invalid(subject, "is disposed");
  const { type, data, dims } = value as TensorLike;
  return checkContents(subject, type, data, dims ?? "undefined");
}

/** Gives undefined for anything but a tensor that is only on the GPU. */
export function gpuContentsOf(subject: string, value: unknown): GpuContents | undefined {
  const tensor = value as Tensor | undefined;
  return tensor?.location === "gpu-buffer"
    ? checkGpuContents(subject, tensor.type, tensor.gpuBuffer, tensor.dims)
    : undefined;
}

/** Gives undefined for anything but an output that has not been read, with fields that still agree. */
export function unreadContentsOf(subject: string, value: unknown): Contents | undefined {
  const unread = unreadOf(value);
  if (!unread) return undefined;
  const [{ type, dims }, { elementType, size }] = [value as Tensor, unread];
  if (type !== elementType.name || !Array.isArray(dims) || checkDims(subject, dims) !== size) return undefined;
  return defer({ elementType, dims, size }, "data", unread);
}

/** The `slice` of a Node Buffer would not copy. */
export const copyOf = (data: Contents["data"]): Contents["data"] =>
  data instanceof Uint8Array ? new Uint8Array(data) : data.slice();

/** Gives an input that shares no array with the caller. */
export function snapshot(input: Checked): Checked {
  if ("items" in input) return { ...input, items: input.items.map(snapshot) };
  return { ...input, dims: [...input.dims], ...("data" in input && { data: copyOf(input.data) }) };
}

/** Checks the form of an input. The runtime checks its types and shapes. */
export function checkFeed(subject: string, declared: ValueMetadata, feed: unknown): Checked {
  if (declared.isTensor) return contentsOf(subject, feed);
  const { kind, key, item } = declared;
  const container = containerTypes[kind];
  if (kind === "optional") return feed == null ? { container, items: [] } : checkFeed(subject, item, feed);
  if (kind === "sequence") {
    if (!Array.isArray(feed)) throw invalid(subject, "is missing, or is not an array");
    return { container, items: Array.from(feed, (member, i) => checkFeed(`member ${i} of ${subject}`, item, member)) };
  }
  // Unlike `instanceof`, this also holds for a Map from another realm.
  const map = feed as Map<unknown, unknown> | undefined;
  if (map?.[Symbol.toStringTag] !== "Map") throw invalid(subject, "is missing, or is not a Map");
  const column = (part: string, type: unknown, entries: Iterable<unknown>) =>
    checkContents(`the list of ${part} of ${subject}`, type, [...entries], undefined);
  return {
    container,
    items: [column("keys", key, map.keys()), column("values", item.type, map.values())],
  };
}

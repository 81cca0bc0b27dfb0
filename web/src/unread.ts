// Outputs that may only go back into a model, as a decoder's cache does. Until the caller reads one, nobody can change it.
// So it need not be copied in twice, and an output that extends it can share its memory. Fresh memory costs far more than a copy.
import type { Contents } from "./contents.ts";
import type { ElementType, NumericData } from "./element-types.ts";

/** A smaller output is cheap to allocate. */
const LEAST_BYTES = 16 << 10;
/** Shorter runs are slower to copy one by one than to allocate. */
const LEAST_RUN_BYTES = 1 << 10;
const GROWTH = 1.5;

/** Runs of `used` bytes that are `pitch` apart. Bytes are only ever added to the end of each. */
interface Store {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly runs: number;
  readonly pitch: number;
  used: number;
}

let made = 0;

/** The contents of an output: the first `length` bytes of each run of a store. Once they are read, just an array. */
export class Unread {
  readonly serial = ++made;
  private array: NumericData | undefined;

  private constructor(
    readonly elementType: ElementType,
    private store: Store | undefined,
    private readonly length: number,
  ) {}

  static copyOf(elementType: ElementType, output: Uint8Array<ArrayBuffer>): Unread {
    const { length } = output;
    return new Unread(elementType, { bytes: output.slice(), runs: 1, pitch: length, used: length }, length);
  }

  /** Keeps an output of `runs` runs, each of which starts with its share of this one. */
  extend(output: Uint8Array, runs: number): Unread {
    const length = output.length / runs;
    let store = this.store;
    // A store that has gone on from here in another way belongs to those tensors.
    if (store?.runs !== runs || store.used !== this.length || length >= store.pitch) {
      const pitch = Math.ceil(GROWTH * length);
      store = { bytes: new Uint8Array(runs * pitch), runs, pitch, used: 0 };
    }
    for (let run = 0; run < runs; run++) {
      store.bytes.set(output.subarray(run * length + store.used, (run + 1) * length), run * store.pitch + store.used);
    }
    store.used = length;
    return new Unread(this.elementType, store, length);
  }

  get intact(): boolean {
    return this.store !== undefined;
  }

  get size(): number {
    return this.byteLength / this.arrayType.BYTES_PER_ELEMENT;
  }

  private get arrayType() {
    return this.elementType.array as NonNullable<ElementType["array"]>;
  }

  get byteLength(): number {
    return this.length * (this.store as Store).runs;
  }

  copyTo(target: Uint8Array, start: number): void {
    const { bytes, runs, pitch } = this.store as Store;
    for (let run = 0; run < runs; run++) {
      target.set(bytes.subarray(run * pitch, run * pitch + this.length), start + run * this.length);
    }
  }

  get data(): NumericData | undefined {
    const store = this.store;
    if (store) {
      // Only a store with room to spare is ever shared.
      const bytes = store.pitch === this.length ? store.bytes : new Uint8Array(this.byteLength);
      if (bytes !== store.bytes) this.copyTo(bytes, 0);
      this.data = new this.arrayType(bytes.buffer);
    }
    return this.array;
  }

  set data(data: NumericData | undefined) {
    this.array = data;
    this.store = undefined;
  }
}

const UNREAD = Symbol("unread");
/** A function hides the state from what walks a tensor's fields, to wrap them in proxies or to freeze them. */
type Holder = { [UNREAD]: () => Unread };

/** It is enumerable, so that a clone of its holder has the data. */
const deferredField = (name: string): PropertyDescriptor & ThisType<Holder> => ({
  enumerable: true,
  configurable: true,
  get() {
    return this[UNREAD]().data;
  },
  set(value) {
    // Copies of the holder keep their data. A sealed one cannot lose its accessor.
    if (Object.isExtensible(this)) {
      const field = { value, writable: true, enumerable: true, configurable: true };
      Object.defineProperties(this, { [name]: field, [UNREAD]: { value: undefined } });
    } else this[UNREAD]().data = value;
  },
});

/** Holders that share their accessors also share their layout in the engine. */
const deferredFields = { cpuData: deferredField("cpuData"), data: deferredField("data") };

/** Makes a field of a tensor, or of the `Contents` that it is checked as, stand for the data. */
export function defer<Fields, Name extends keyof typeof deferredFields>(fields: Fields, name: Name, unread: Unread) {
  const state = { value: () => unread, configurable: true };
  Object.defineProperties(fields, { [name]: deferredFields[name], [UNREAD]: state });
  return fields as Fields & Record<Name, NumericData>;
}

/** Gives undefined once the data has been read, or anything else has taken its place. */
export function unreadOf(holder: unknown): Unread | undefined {
  const unread = (holder as Partial<Holder> | undefined)?.[UNREAD]?.();
  if (!unread?.intact) return undefined;
  const own = (name: string) => Object.getOwnPropertyDescriptor(holder, name);
  const field = own("data") ? "data" : "cpuData";
  return own(field)?.get === deferredFields[field].get ? unread : undefined;
}

/**
 * Keeps a large output unread if it looks like a cache: it extends an input, or has the shape of an empty one but for one extent.
 * `extended` gives the input that it starts with, if any.
 */
export function hold(
  elementType: ElementType,
  dims: readonly number[],
  bytes: Uint8Array<ArrayBuffer>,
  inputs: readonly Partial<Contents>[],
  extended: () => Partial<Contents> | undefined,
): Unread | undefined {
  if (bytes.length < LEAST_BYTES || elementType.packing > 1) return undefined;
  const differs = (extent: number, axis: number) => extent !== dims[axis];
  const alike = inputs.filter(
    (input): input is Contents =>
      input.elementType === elementType &&
      input.dims?.length === dims.length &&
      input.dims.filter(differs).length === 1,
  );
  if (alike.length === 0) return undefined;
  const first = extended();
  const input = alike.find((input) => input === first) ?? alike.find(({ size }) => size === 0);
  if (!input) return undefined;
  const runs = dims.slice(0, input.dims.findIndex(differs)).reduce((count, extent) => count * extent, 1);
  const past = bytes.length / runs >= LEAST_RUN_BYTES ? unreadOf(input) : undefined;
  return past ? past.extend(bytes, runs) : Unread.copyOf(elementType, bytes);
}

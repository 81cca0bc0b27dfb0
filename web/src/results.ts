import type { Contents } from "./contents.ts";
import { type ElementType, typeByNumber } from "./element-types.ts";
import { failure } from "./error.ts";
import { Tensor, unreadTensor } from "./tensor.ts";
import { hold } from "./unread.ts";
import { type Checked, containerTypes, type Scalar, type Value } from "./values.ts";

type Resident = (handle: number, type: ElementType, dims: number[]) => Tensor;

/** Copies a run's outputs from Go's memory. `results` in wasm/runtime documents the list that starts at `at`. */
export class ResultReader {
  private textsRead = 0;
  private keys: ArrayLike<Scalar> = [];
  /** Whether the output in hand is copied, or only passed over. */
  private wanted = true;
  private resident: Resident | undefined;
  private inputs: readonly Partial<Contents>[] = [];

  constructor(
    private readonly heap: Uint8Array<ArrayBuffer>,
    private readonly numbers: Float64Array,
    private at: number,
    private readonly texts: string[][],
    /** Gives the input that an output starts with, or -1. */
    private readonly extended: (output: number) => number,
  ) {}

  /** Lets the outputs that could take the place of one of the run's inputs stay unread. */
  following(inputs: readonly Checked[]): this {
    this.inputs = inputs as Partial<Contents>[];
    return this;
  }

  /** `resident` makes the tensors that stayed on the GPU. */
  outputs(wanted: (index: number) => boolean, resident?: Resident): (Value | undefined)[] {
    this.resident = resident;
    const outputs: (Value | undefined)[] = [];
    for (let index = 0, count = this.next(); index < count; index++) {
      this.wanted = wanted(index);
      const value = this.value(index);
      if (this.wanted) outputs[index] = value;
    }
    return outputs;
  }

  private next(): number {
    return this.numbers[this.at++] as number;
  }

  /** `output` numbers a value that is an output itself, and no item of one. */
  private value(output?: number): Value {
    const number = this.next();
    if (number > 0) return this.tensor(number, output);
    const count = this.next();
    if (number === containerTypes.optional) return null;
    if (number === containerTypes.sequence) return Array.from({ length: count }, () => this.value());
    if (count === 2) this.keys = this.column();
    const values = this.column();
    const map = new Map<Scalar, Scalar>();
    for (let i = 0; this.wanted && i < values.length; i++) map.set(this.keys[i] as Scalar, values[i] as Scalar);
    return map;
  }

  /** Gives a view of a map's keys or values. */
  private column(): ArrayLike<Scalar> {
    const { array } = elementType(this.next());
    const address = this.next();
    this.at += 2;
    const length = this.next();
    if (!array) return this.texts[this.textsRead++] as string[];
    return length > 0 ? new array(this.heap.buffer, address, length) : [];
  }

  private tensor(number: number, output: number | undefined): Tensor | null {
    const address = this.next();
    const size = this.next();
    const dims: number[] = [];
    for (let rank = this.next(); rank > 0; rank--) dims.push(this.next());
    const strings = typeByNumber.get(number)?.name === "string" ? this.texts[this.textsRead++] : undefined;
    if (!this.wanted) return null;
    if (address < 0 && this.resident) return this.resident(-address, elementType(number), dims);
    const type = elementType(number);
    if (!type.array) return new Tensor(type.name, strings as string[], dims);
    const bytes = this.heap.subarray(address, address + size);
    const unread =
      output !== undefined && hold(type, dims, bytes, this.inputs, () => this.inputs[this.extended(output)]);
    return unread ? unreadTensor(unread, dims) : new Tensor(type.name, new type.array(bytes.slice().buffer), dims);
  }
}

function elementType(number: number): ElementType {
  const type = typeByNumber.get(number);
  if (!type) throw failure("UNSUPPORTED", `an output has the ONNX type ${number}, which JavaScript lacks`);
  return type;
}

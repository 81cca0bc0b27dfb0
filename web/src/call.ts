// One call of `run`: its checked arguments, and the form of its result.
import type { NumericData } from "./element-types.ts";
import { failure } from "./error.ts";
import { checkTimeout } from "./limits.ts";
import type { RunOptions } from "./options.ts";
import { Tensor } from "./tensor.ts";
import {
  type Checked,
  checkFeed,
  contentsOf,
  type Feed,
  gpuContentsOf,
  unreadContentsOf,
  type Value,
  type ValueMetadata,
} from "./values.ts";

export type Feeds = Readonly<Record<string, Feed>>;
export type Outputs = Record<string, Value>;
/** The outputs that are wanted, each with the caller's tensor for it or null. Undefined stands for all. */
type Targets = Map<string, Tensor | null> | undefined;

export interface Signature {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
}

const invalid = (problem: string) => failure("INVALID_INPUT", problem);

function checkFeeds({ inputNames, inputMetadata }: Signature, feeds: Feeds): Checked[] {
  if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds) || ArrayBuffer.isView(feeds.data)) {
    throw invalid("feeds must be an object that maps input names to tensors");
  }
  for (const name of Object.keys(feeds)) {
    if (!inputNames.includes(name)) {
      throw invalid(`the model has no input "${name}"; its inputs are ${JSON.stringify(inputNames)}`);
    }
  }
  return inputMetadata.map((input) => {
    const subject = `input "${input.name}"`;
    const feed = feeds[input.name];
    const unread = input.isTensor ? unreadContentsOf(subject, feed) : undefined;
    return unread ?? gpuContentsOf(subject, feed) ?? checkFeed(subject, input, feed);
  });
}

/** As in onnxruntime-web, an object that names no output is the run options. */
function checkFetches({ outputNames }: Signature, fetches: unknown): Targets {
  if (fetches === undefined) return undefined;
  if (typeof fetches !== "object" || fetches === null) throw invalid("fetches must be an array or an object");
  if (!Array.isArray(fetches)) {
    const named = Object.entries(fetches).filter(
      ([name, target]) => outputNames.includes(name) && typeof target === "object",
    );
    return named.length > 0 ? new Map(named) : undefined;
  }
  if (fetches.length === 0 || fetches.some((name) => !outputNames.includes(name))) {
    throw invalid(`fetches is ${JSON.stringify(fetches)}; expected some of ${JSON.stringify(outputNames)}`);
  }
  return new Map(fetches.map((name) => [name, null]));
}

/** Copies a result into the tensor that the caller supplied for it. */
function fill(name: string, target: Tensor, result: Value): Tensor {
  if (!(result instanceof Tensor)) throw invalid(`output "${name}" is not a tensor, so its fetch must be null`);
  if (target.type !== result.type || String(target.dims) !== String(result.dims)) {
    throw invalid(
      `output "${name}" is ${result.type}[${result.dims}], and its tensor is ${target.type}[${target.dims}]`,
    );
  }
  if (target.location === "gpu-buffer") {
    if (result.location === "gpu-buffer" || result.size === 0) return target;
    throw failure("DEVICE_LOST", `output "${name}" cannot be written to its GPU buffer; session.placement says why`);
  }
  const { data } = contentsOf(`output "${name}"`, target);
  if (Array.isArray(data)) Object.assign(data, result.data);
  else data.set(result.data as NumericData & ArrayLike<never>);
  return target;
}

export class Call {
  /** In the model's order. They share their arrays with the caller. */
  readonly inputs: Checked[];
  readonly targets: Targets;
  readonly timeout: number;

  /** `fetches` and `last` are the second and third arguments of `run`, either of which may be its options. */
  constructor(
    readonly signature: Signature,
    readonly feeds: Feeds,
    fetches: unknown,
    last: unknown,
    sessionTimeout: number | undefined,
  ) {
    this.inputs = checkFeeds(signature, feeds);
    this.targets = checkFetches(signature, fetches);
    const options = (this.targets ? last : (fetches ?? last)) as RunOptions | undefined;
    this.timeout = checkTimeout(options?.timeout ?? sessionTimeout ?? Number.POSITIVE_INFINITY);
    if (options?.terminate) throw failure("TERMINATED", "the run was refused, because its terminate option is set");
  }

  wants(name: string): boolean {
    return this.targets?.has(name) ?? true;
  }

  /** Names the results, which are in the model's order, and fills the caller's tensors. */
  deliver(results: (Value | undefined)[]): Outputs {
    const entries: [string, Value][] = [];
    this.signature.outputNames.forEach((name, index) => {
      const result = results[index];
      const target = this.targets?.get(name);
      if (result !== undefined) entries.push([name, target ? fill(name, target, result) : result]);
    });
    return Object.fromEntries(entries);
  }
}

/** Brings an input from a GPU that the session does not use. */
export async function downloadInput(name: string, tensor: Tensor): Promise<Checked> {
  const data = await tensor.getData().catch((cause: Error) => {
    const problem = `input "${name}" is on a GPU that this session does not use, and cannot be read (${cause.message})`;
    throw failure((cause as { code?: string }).code ?? "INVALID_INPUT", problem, cause);
  });
  return contentsOf(`input "${name}"`, { type: tensor.type, dims: tensor.dims, data });
}

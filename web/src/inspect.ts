// Reports on a model without running it. core/inspect does the work.
import { failure, type OrtolanError, reasonOf } from "./error.ts";
import { locationOf, readExternalData, readModel } from "./files.ts";
import { availableKernels, type Kernels } from "./kernels.ts";
import { checkOptions, type FileSource, type SessionOptions } from "./options.ts";
import { Runtime } from "./runtime.ts";
import { type Declaration, describe, type ValueMetadata } from "./values.ts";

export interface InspectOptions extends Pick<SessionOptions, "externalData" | "freeDimensionOverrides"> {
  /** Whole shapes of inputs, by name. Extents that are still open are assumed. */
  shapes?: Readonly<Record<string, readonly number[]>>;
}

export interface NodeName {
  node: string;
  operator: string;
  opset: number;
}

export interface Problem extends Partial<NodeName> {
  severity: "error" | "warning";
  code: string;
  message: string;
}

/** A range of the arena that step `first` writes, and that is needed through step `last`. An output outlasts all steps. */
export interface PlannedBuffer {
  type: string;
  dims: number[];
  offset: number;
  bytes: number;
  first: number;
  last: number;
}

export interface MemoryPlan {
  arenaBytes: number;
  steps: (NodeName & { primitive: string; provider: string })[];
  buffers: PlannedBuffer[];
  /** The first node that the plan leaves out, because it depends on what a run computes. */
  stopsAt?: NodeName;
}

export interface Inspection {
  problems: Problem[];
  inputs: ValueMetadata[];
  outputs: ValueMetadata[];
  /** The most frequent come first. */
  operators: { name: string; opset: number; count: number }[];
  /** The size of the model and its external data. */
  fileBytes: number;
  weightBytes: number;
  /** The size of a session's wasm memory once its weights are packed, before it has an arena. */
  sessionBytes: number;
  /** The shapes that the inputs were checked with. A container, or an input of no declared type, has none. */
  shapes: Record<string, number[]>;
  /** Says that some of their extents were made up. */
  assumed: boolean;
  /** The nodes whose types and shapes only a run can check. */
  unchecked: NodeName[];
  /** Absent if there is an error, or a problem with the shapes. */
  plan?: MemoryPlan;
}

type Origin = [node: string, operator: string, opset: number];
type Reply = [
  problems: [code: string, message: string, Origin, warning: boolean][],
  inputs: Declaration[],
  outputs: Declaration[],
  operators: [name: string, opset: number, count: number][],
  weightBytes: number,
  shapes: (number[] | false)[],
  assumed: boolean,
  unchecked: Origin[],
  layout: false | [number, [Origin, string, string][], [string, number[], number, number, number, number][], Origin?],
];

/** A model must not start thousands of requests by naming files that do not exist. */
const MAX_MISSING_FILES = 16;

const named = ([node, operator, opset]: Origin): NodeName => ({ node, operator, opset });

/** Lists every problem of a model, and plans its memory. It rejects only if the model cannot be read, or for bad options. */
export async function inspect(model: FileSource, options: InspectOptions = {}): Promise<Inspection> {
  const checked = checkOptions(options);
  const given = Object.entries(options.shapes ?? {});
  for (const [name, dims] of given) {
    if (!Array.isArray(dims) || !dims.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
      throw failure("INVALID_INPUT", `the shape of "${name}" must be a list of whole numbers of 0 or more`);
    }
  }
  const missing: Problem[] = [];
  const note = (cause: OrtolanError) => {
    if (cause.code !== "MALFORMED_MODEL" && cause.code !== "EXTERNAL_DATA") throw cause;
    missing.push({ severity: "error", code: cause.code, message: reasonOf(cause) });
  };
  const bytes = await readModel(model, checked).catch(note);
  if (!bytes) {
    const sizes = { fileBytes: 0, weightBytes: 0, sessionBytes: 0, shapes: {}, assumed: false };
    return { problems: missing, inputs: [], outputs: [], operators: [], ...sizes, unchecked: [] };
  }
  const runtime = await Runtime.create(availableKernels()[0] as Kernels);
  const files = new Map<string, Uint8Array>();
  for (const location of runtime.examine(bytes)) {
    if (missing.length === MAX_MISSING_FILES) break;
    await readExternalData([location], checked, locationOf(model)).then(
      (found) => found.has(location) && files.set(location, found.get(location) as Uint8Array),
      note,
    );
  }
  const { reply, memoryBytes } = runtime.inspect(files, checked.freeDimensionOverrides, given);
  const [problems, inputs, outputs, operators, weightBytes, shapes, assumed, unchecked, layout] = reply as Reply;
  const inspection: Inspection = {
    problems: missing.concat(
      problems.map(([code, message, origin, warning]) => ({
        severity: warning ? "warning" : "error",
        code,
        message,
        ...(origin[1] ? named(origin) : {}),
      })),
    ),
    inputs: inputs.map(describe),
    outputs: outputs.map(describe),
    operators: operators
      .map(([name, opset, count]) => ({ name, opset, count }))
      .sort((a, b) => b.count - a.count || a.name.localeCompare(b.name)),
    fileBytes: [...files.values()].reduce((sum, file) => sum + file.length, bytes.length),
    weightBytes,
    sessionBytes: memoryBytes,
    shapes: Object.fromEntries(shapes.flatMap((dims, i) => (dims ? [[inputs[i]?.name, dims]] : []))),
    assumed,
    unchecked: unchecked.map(named),
  };
  if (layout) {
    const [arenaBytes, steps, buffers, next] = layout;
    inspection.plan = {
      arenaBytes,
      steps: steps.map(([origin, primitive, provider]) => ({ ...named(origin), primitive, provider })),
      buffers: buffers.map(([type, dims, offset, bytes, first, last]) => ({ type, dims, offset, bytes, first, last })),
      stopsAt: next && named(next),
    };
  }
  return inspection;
}

import { typeByName } from "../src/element-types.ts";
import type { Inspection, ValueMetadata } from "../src/index.ts";
import { caveats, inspectWith, isError, problemText } from "./check.ts";
import { type Command, sizeOptions, UsageError } from "./command.ts";
import { bytes, counted, shapeText, table, typeText } from "./text.ts";

const WORKER_BYTES = 128e6;
/** For the JavaScript heap, and for garbage on both sides. */
const OVERHEAD_BYTES = 16e6;

interface WorkerFit {
  /** Null where the plan does not cover the whole model, and the part that it covers fits. */
  fits: boolean | null;
  estimatedBytes: number;
  limitBytes: number;
}

/** The file may still be in memory during the first run, and so are JavaScript's copies of the inputs and outputs. */
function workerFit({ plan, inputs, shapes, fileBytes, sessionBytes }: Inspection): WorkerFit {
  let estimatedBytes = fileBytes + sessionBytes + (plan?.arenaBytes ?? 0) + OVERHEAD_BYTES;
  for (const { name, type } of inputs) {
    const dims = Object.hasOwn(shapes, name) ? (shapes[name] as number[]) : [0];
    estimatedBytes += dims.reduce((a, b) => a * b, 2 * (typeByName.get(type)?.array?.BYTES_PER_ELEMENT ?? 0));
  }
  for (const buffer of plan?.buffers ?? []) estimatedBytes += buffer.last === plan?.steps.length ? buffer.bytes : 0;
  const complete = plan && !plan.stopsAt;
  return { fits: estimatedBytes <= WORKER_BYTES && (complete ? true : null), estimatedBytes, limitBytes: WORKER_BYTES };
}

function memoryText({ plan, fileBytes, weightBytes, sessionBytes }: Inspection, worker: WorkerFit): string[] {
  let arena = "not planned";
  if (plan) {
    const part = plan.stopsAt ? `, up to node "${plan.stopsAt.node}" (${plan.stopsAt.operator})` : "";
    arena = `${bytes(plan.arenaBytes)} for ${counted(plan.buffers.length, "buffer")} in ${counted(plan.steps.length, "step")}${part}`;
  }
  const verdict = worker.fits === null ? "may fit: at least" : `${worker.fits ? "fits" : "does not fit"}: about`;
  return table([
    ["Files", bytes(fileBytes)],
    ["Weights", bytes(weightBytes)],
    ["Loaded session", bytes(sessionBytes)],
    ["Arena", arena],
    ["Cloudflare Worker", `${verdict} ${bytes(worker.estimatedBytes)} of ${bytes(worker.limitBytes)}`],
  ]);
}

function planText({ plan }: Inspection): string[] {
  const rows = (plan?.buffers ?? []).map(({ type, dims, offset, bytes, first, last }) => {
    const step = plan?.steps[first];
    const writer = `${step?.primitive}, from ${step?.operator} ${step?.node}`;
    return [`${first}-${last}`, String(offset), String(bytes), type + shapeText(dims), writer];
  });
  return table([["Steps", "Offset", "Bytes", "Tensor", "Written by"], ...rows]);
}

const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines, ""] : []);
const valuesText = (values: ValueMetadata[]) => table(values.map((value) => [value.name, typeText(value)]));

export const inspect: Command = {
  summary: "Show a model's inputs, outputs, operators and memory, and whether it fits a Worker.",
  operands: "MODEL",
  options: { ...sizeOptions, buffers: { help: "List each buffer of the memory plan, with its lifetime." } },
  async run(model, rest, flags) {
    if (rest.length > 0) throw new UsageError("inspect takes one model");
    const inspection = await inspectWith(model, flags);
    const { problems, operators } = inspection;
    const failed = problems.some(isError);
    const worker = failed ? undefined : workerFit(inspection);
    const text = () => [
      ...section("Inputs", valuesText(inspection.inputs)),
      ...section("Outputs", valuesText(inspection.outputs)),
      ...section("Operators", table(operators.map(({ name, opset, count }) => [name, `opset ${opset}`, `${count}`]))),
      ...section("Memory", worker ? memoryText(inspection, worker) : []),
      ...section("Buffers", flags.buffers ? planText(inspection) : []),
      ...problems.map(problemText),
      ...caveats(inspection),
    ];
    return { json: () => ({ model, ...inspection, worker }), text, status: failed ? 1 : 0 };
  },
};

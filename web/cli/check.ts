import { type Inspection, inspect, type Problem } from "../src/index.ts";
import { type Command, type Flags, sizeOptions, sizesOf, UsageError } from "./command.ts";
import { counted, shapesText } from "./text.ts";

export const isError = ({ severity }: Problem) => severity === "error";

export function problemText({ severity, code, message, node, operator, opset }: Problem): string {
  return `${severity} ${code}: ${operator ? `node "${node}" (${operator}, opset ${opset}): ` : ""}${message}`;
}

/** The runtime checks --dim and --shape against the model, and a mistake in those is not the model's. */
export async function inspectWith(model: string, flags: Flags): Promise<Inspection> {
  const inspection = await inspect(model, sizesOf(flags));
  const mistake = inspection.problems.find(({ code }) => code === "INVALID_INPUT");
  if (mistake) throw new UsageError(`${model}: ${mistake.message}`);
  return inspection;
}

type Verdict = Pick<Inspection, "problems" | "shapes" | "assumed" | "unchecked"> & { model: string; ok: boolean };

/** Says how far the check went. */
export function caveats({ shapes, assumed, unchecked }: Omit<Verdict, "model" | "ok">): string[] {
  const notes = assumed ? [`note: assumed ${shapesText(shapes)}; --dim and --shape set other sizes`] : [];
  const [first] = unchecked;
  if (first) {
    notes.push(
      `note: the shapes and values of ${counted(unchecked.length, "node")}, from "${first.node}" (${first.operator}) on, ` +
        "are unchecked: they depend on a run's data, or on a node with a problem",
    );
  }
  return notes;
}

function verdictText(verdict: Verdict): string[] {
  const { model, problems, ok } = verdict;
  const errors = problems.filter(isError).length;
  const summary = `${ok ? "ok" : "failed"}, ${counted(errors, "error")}, ${counted(problems.length - errors, "warning")}`;
  return [...problems.map(problemText), ...caveats(verdict), summary].map((line) => `${model}: ${line}`);
}

export const check: Command = {
  summary: "List every problem in one or more models, without running them.",
  operands: "MODEL...",
  options: { ...sizeOptions, strict: { help: "Fail on warnings too." } },
  async run(first, rest, flags) {
    const models: Verdict[] = [];
    for (const model of [first, ...rest]) {
      const { problems, shapes, assumed, unchecked } = await inspectWith(model, flags);
      const ok = !problems.some((problem) => flags.strict || isError(problem));
      models.push({ model, ok, problems, shapes, assumed, unchecked });
    }
    const ok = models.every((verdict) => verdict.ok);
    return { json: () => ({ ok, models }), text: () => models.flatMap(verdictText), status: ok ? 0 : 1 };
  },
};

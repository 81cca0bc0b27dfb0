// Runs cases through the JavaScript API, in Node or in a page.
import type * as Ortolan from "../../web/src/index.ts";
import { compare } from "./compare.ts";
import { decodeValue } from "./decode.ts";

export interface Case {
  name: string;
  /** The folders of its inputs and outputs. */
  dataSets: string[];
}

/** What happened to a case. A wrong answer has a message and no code. */
export interface Outcome {
  code?: string;
  message?: string;
  /** The providers of the steps that ran. */
  providers?: string[];
}

/** Paths start at the folder that holds the cases. */
export interface Host {
  library: Pick<typeof Ortolan, "InferenceSession">;
  model(path: string): string | Uint8Array;
  read(path: string): Uint8Array;
}

async function checkDataSet(session: Ortolan.InferenceSession, host: Host, folder: string): Promise<void> {
  const read = (kind: string, values: readonly Ortolan.ValueMetadata[]) =>
    values.map((info, i) => [info.name, decodeValue(host.read(`${folder}/${kind}_${i}.pb`), info)] as const);
  const results = await session.run<Ortolan.Value>(Object.fromEntries(read("input", session.inputMetadata)));
  for (const [name, want] of read("output", session.outputMetadata))
    compare(`output "${name}"`, results[name] as Ortolan.Value, want);
}

async function runCase(host: Host, { name, dataSets }: Case, options: Ortolan.SessionOptions): Promise<Outcome> {
  let session: Ortolan.InferenceSession | undefined;
  try {
    session = await host.library.InferenceSession.create(host.model(`${name}/model.onnx`), options);
    if (dataSets.length === 0) return { message: "the model loaded, and the case has no data set" };
    for (const dataSet of dataSets) await checkDataSet(session, host, `${name}/${dataSet}`);
    return { providers: [...new Set(session.placement.steps.map((step) => step.provider))] };
  } catch (error) {
    const { code, message } = error as Ortolan.OrtolanError;
    return { code, message };
  } finally {
    await session?.release();
  }
}

export async function runCases(host: Host, cases: Case[], options: Ortolan.SessionOptions): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const item of cases) outcomes.push(await runCase(host, item, options));
  return outcomes;
}

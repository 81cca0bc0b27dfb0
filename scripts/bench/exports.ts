// The models that scripts/exports makes with Python. They are not downloads, so any of them may be absent.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cache } from "../lib/project.ts";
import { readTensor } from "../lib/stored-tensors.ts";
import type { Workload } from "./workloads.ts";

export const exportFolder = join(cache, "exports");

interface Export extends Pick<Workload, "name" | "model" | "tolerance"> {
  /** Makes the model. */
  command: string;
  /** Reads the rest of the workload from the files beside the model. */
  read(folder: string): Partial<Workload>;
}

function recorded(folder: string, kind: "input" | "output") {
  const data = join(folder, "test_data_set_0");
  const files = readdirSync(data).filter((name) => name.startsWith(kind));
  return files.map((_, index) => readTensor(join(data, `${kind}_${index}.pb`)));
}

const backendTest = (folder: string) => ({ inputs: recorded(folder, "input") });
const decoding = (folder: string) => ({ greedy: JSON.parse(readFileSync(join(folder, "greedy.json"), "utf8")) });
const prompting = (folder: string) => {
  const { prompt, tokens } = decoding(folder).greedy;
  return { greedy: { prompt, tokens: tokens.slice(0, 1) } };
};

const script = (name: string) => `pip install -r scripts/exports/requirements.txt && python scripts/exports/${name}.py`;
const [gpt2, whisper, encoders] = [script("distilgpt2"), script("whisper"), script("encoders")];

const all: Export[] = [
  { name: "distilgpt2, each token", model: "distilgpt2", command: gpt2, read: decoding },
  { name: "distilgpt2, the prompt", model: "distilgpt2", command: gpt2, read: prompting },
  { name: "distilgpt2 4-bit, each token", model: "distilgpt2-q4", command: gpt2, read: decoding },
  { name: "distilgpt2 4-bit, the prompt", model: "distilgpt2-q4", command: gpt2, read: prompting },
  { name: "whisper-tiny encoder, 30 s", model: "whisper-tiny-encoder", command: whisper, read: backendTest },
  {
    name: "whisper-tiny decoder, each token",
    model: "whisper-tiny-decoder",
    command: whisper,
    read: (folder) => ({ ...decoding(folder), inputs: recorded(join(folder, "..", "whisper-tiny-encoder"), "output") }),
  },
  {
    name: "DINOv2-small, 224²",
    model: "dinov2-small",
    command: encoders,
    read: () => ({ dims: [1, 3, 224, 224], picture: "scene" }),
  },
  { name: "wav2vec2-base, 2 s", model: "wav2vec2-base", command: encoders, read: backendTest },
  { name: "T5-small encoder, one paragraph", model: "t5-small-encoder", command: encoders, read: backendTest },
  {
    name: "scikit-learn forest",
    model: "forest-tensors",
    command: "pipx run scripts/exports/forest.py",
    read: backendTest,
  },
];

const present = ({ model }: Export) => existsSync(join(exportFolder, model, "model.onnx"));

export const exported: Workload[] = all
  .filter(present)
  .map(({ read, command: _, ...rest }) => ({ ...rest, exported: true, ...read(join(exportFolder, rest.model)) }));

/** The absent ones, each with the command that makes it. */
export const absent = all.filter((entry) => !present(entry));

// The Web Worker that runs models, so that the page never waits for one. demo/page/runner.go is its other end.
import { inspect } from "./ortolan.ts";
import { paint } from "./picture.ts";
import { encode, loadEncoder } from "./sentences.ts";
import { trial } from "./trial.ts";

const tasks = { paint, loadEncoder, encode, inspect, trial };

self.onmessage = async ({ data: [task, ...args] }: MessageEvent<[keyof typeof tasks, ...unknown[]]>) => {
  try {
    postMessage({ result: await Reflect.apply(tasks[task], undefined, args) });
  } catch (error) {
    postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
};

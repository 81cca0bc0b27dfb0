// The entry point of dist/ortolan-worker.node.cjs, which Node's worker threads run.
import { parentPort } from "node:worker_threads";
import { helperHandler } from "./threads/serve.ts";
import { BUILD } from "./version.ts";

parentPort?.on("message", helperHandler(BUILD));

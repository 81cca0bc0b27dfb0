// The entry point of dist/ortolan-worker.js. A page's worker either helps with steps, or holds the sessions of env.wasm.proxy.
import { platform, withFailureHandler } from "./platform.ts";
import { answer } from "./proxy/serve.ts";
import { helperHandler } from "./threads/serve.ts";
import { BUILD } from "./version.ts";

platform.streams = true;
platform.startWorker = (_, onFailure) => withFailureHandler(new Worker(location.href, { type: "module" }), onFailure);

const help = helperHandler(BUILD);
globalThis.onmessage = ({ data }) => ("call" in data ? answer(data) : help(data));

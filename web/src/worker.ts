// The entry point of dist/ortolan-worker.js, which the workers of a page run.
import { helperHandler } from "./threads/serve.ts";

const handle = helperHandler();
globalThis.onmessage = ({ data }) => handle(data);

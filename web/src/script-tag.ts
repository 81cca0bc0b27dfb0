// The entry point of dist/ortolan.min.js.
import { fileName, platform, WORKER_FILE, withFailureHandler } from "./platform.ts";
import { scriptFolder } from "./script-folder.ts";

const folder = scriptFolder();
platform.locate = (name) => folder + fileName(name);
platform.startWorker = (location, onFailure) =>
  withFailureHandler(new Worker(location ?? folder + WORKER_FILE), onFailure);
platform.streams = true;

export * from "./exports.ts";

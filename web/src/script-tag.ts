// The entry point of dist/ortolan.min.js.
import { fileName, platform } from "./platform.ts";
import { scriptFolder } from "./script-folder.ts";

const folder = scriptFolder();
platform.locate = (name) => folder + fileName(name);
platform.streams = true;

export * from "./exports.ts";

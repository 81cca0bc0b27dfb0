// The entry point of dist/ortolan.min.js.
import { platform } from "./platform.ts";

const script = (globalThis.document?.currentScript as HTMLScriptElement | null | undefined)?.src;
// A worker cannot learn where importScripts found this file, so it looks beside its own script.
platform.home = (script || location.href).replace(/[?#].*/, "").replace(/[^/]*$/, "");

export * from "./index.ts";

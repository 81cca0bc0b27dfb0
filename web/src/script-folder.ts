/**
 * The URL of the folder of the classic script that is being evaluated.
 * In a worker, only a stack trace says where importScripts found it.
 */
export function scriptFolder(): string {
  const script =
    (globalThis.document?.currentScript as HTMLScriptElement | null | undefined)?.src ||
    /[a-z][a-z-]*:\/\/\S+(?=:\d+:\d+)/.exec(new Error().stack ?? "")?.[0] ||
    globalThis.location?.href;
  return (script ?? "").replace(/[?#].*/, "").replace(/[^/]*$/, "");
}

// A process that evaluates what its parent sends. Its argument maps the start of each URL to a folder.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { runInThisContext } from "node:vm";
import "./realm.ts";

const folders: Record<string, string> = JSON.parse(process.argv[2] as string);

globalThis.realm = {
  load: async ({ script, global }) => Reflect.set(globalThis, global, require(realm.locate(script))),
  locate(url) {
    const end = url.indexOf("/", 1) + 1;
    return join(folders[url.slice(0, end)] as string, url.slice(end));
  },
  read: (url) => readFile(realm.locate(url)),
};

process.on("message", async (expression: string) => {
  try {
    process.send?.({ value: await runInThisContext(expression) });
  } catch (error) {
    process.send?.({ error: String(error) });
  }
});
process.on("disconnect", () => process.exit());

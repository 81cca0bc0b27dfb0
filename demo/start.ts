// Starts the page's Go program.
// @ts-expect-error The build takes it from the Go installation.
import "wasm_exec.js";

declare const Go: new () => { importObject: WebAssembly.Imports; run(instance: WebAssembly.Instance): Promise<void> };

async function start(): Promise<void> {
  const go = new Go();
  const response = await fetch("page.wasm");
  if (!response.ok) throw new Error(`page.wasm gave HTTP status ${response.status}`);
  // Not every static host gives the MIME type that streaming needs.
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), go.importObject);
  await go.run(instance);
}

start().catch((error) => {
  (document.getElementById("picture-error") as HTMLElement).textContent = `The demo could not start. ${error}`;
});

// Runs a bundled Worker in workerd, on this machine alone.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { requireTool } from "./wrangler.ts";

export interface WorkerOptions {
  /** The folder that `dryRun` wrote. */
  upload: string;
  /** Maps each key of the bindings BUCKET and ASSETS to the path of its file. */
  files?: Record<string, string>;
  /** Variables and secrets. */
  variables?: Record<string, unknown>;
  /** Opens the inspector. */
  inspect?: boolean;
}

export interface RunningWorker {
  origin: string;
  /** The inspector's WebSocket. */
  inspector: string;
  /** The keys that the Worker has asked its bindings for. */
  reads: string[];
  /** What workerd has printed. */
  log(): string;
  close(): Promise<void>;
}

/** Answers as the service behind an R2 binding does. */
function sendObject(response: ServerResponse, name: string, data: Buffer | undefined): void {
  if (!data) {
    response.writeHead(404, { "cf-r2-error": JSON.stringify({ version: 0, v4code: 10007, message: "no such key" }) });
    response.end();
    return;
  }
  const metadata = Buffer.from(JSON.stringify({ name, version: "1", size: data.length, etag: "0", uploaded: 0 }));
  response.writeHead(200, { "cf-r2-metadata-size": metadata.length, "content-length": metadata.length + data.length });
  response.write(metadata);
  response.end(data);
}

async function serveStorage(files: Record<string, string>, reads: string[]) {
  const server = createServer((request, response) => {
    const bucketCall = request.headers["cf-r2-request"];
    const key = bucketCall ? JSON.parse(String(bucketCall)).object : decodeURIComponent(request.url ?? "").slice(1);
    const data = existsSync(files[key] ?? "") ? readFileSync(files[key] as string) : undefined;
    reads.push(key);
    if (bucketCall) sendObject(response, key, data);
    else response.writeHead(data ? 200 : 404, { "content-length": data?.length ?? 0 }).end(data);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

const moduleKinds: Record<string, string> = { ".js": "esModule", ".wasm": "wasm", ".onnx": "data" };

/** There are no compatibility flags, and the Worker's own `fetch` reaches nothing. */
function configuration({ upload, variables = {} }: WorkerOptions, storagePort: number): string {
  const others = readdirSync(upload).filter((name) => name !== "index.js" && moduleKinds[extname(name)]);
  const modules = ["index.js", ...others].map(
    (name) => `(name = "${name}", ${moduleKinds[extname(name)]} = embed "${name}")`,
  );
  const bindings = Object.entries(variables).map(
    ([name, value]) => `(name = "${name}", json = ${JSON.stringify(JSON.stringify(value))})`,
  );
  bindings.push('(name = "BUCKET", r2Bucket = "storage")', '(name = "ASSETS", service = "storage")');
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      compatibilityDate = "2026-11-01", globalOutbound = "nowhere", modules = [${modules}], bindings = [${bindings}])),
    (name = "storage", external = (address = "127.0.0.1:${storagePort}", http = ())),
    (name = "nowhere", network = (allow = [])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);`;
}

let started = 0;

export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const reads: string[] = [];
  const storage = await serveStorage(options.files ?? {}, reads);
  const config = join(options.upload, `${started++}.capnp`);
  writeFileSync(config, configuration(options, (storage.address() as AddressInfo).port));
  const args = ["serve", config, "--control-fd=3", ...(options.inspect ? ["--inspector-addr=127.0.0.1:0"] : [])];
  const child = spawn(requireTool("workerd").default, args, { stdio: ["ignore", "pipe", "pipe", "pipe"] });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (text) => {
      log += text;
    });
  }
  const closed = once(child, "close");
  const close = async () => {
    child.kill("SIGKILL");
    storage.close().closeAllConnections();
    await closed;
  };
  const ports: Record<string, number> = {};
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    const { event, port } = JSON.parse(line);
    ports[event] = port;
    if (ports.listen && (!options.inspect || ports["listen-inspector"])) {
      const inspector = `ws://127.0.0.1:${ports["listen-inspector"]}/main`;
      return { origin: `http://127.0.0.1:${ports.listen}`, inspector, reads, log: () => log, close };
    }
  }
  await close();
  throw new Error(`workerd did not start: ${log}`);
}

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import sirv from "sirv";

export interface Server {
  origin: string;
  close(): void;
}

/**
 * Serves folders, each under its prefix, to this machine alone. "/" is an empty page unless a folder has it.
 * Pages are cross-origin isolated, which gives them a precise clock.
 */
export async function serve(
  folders: Record<string, string>,
  port = 0,
  headers: Record<string, string> = {},
): Promise<Server> {
  const mounts = Object.entries(folders).map(([prefix, folder]) => ({ prefix, send: sirv(folder, { dev: true }) }));
  const server = createServer((request, response) => {
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const url = request.url ?? "/";
    const mount = mounts.find(({ prefix }) => url.startsWith(prefix));
    if (mount) {
      request.url = url.slice(mount.prefix.length - 1);
      mount.send(request, response);
    } else {
      response.writeHead(url === "/" ? 200 : 404, { "Content-Type": "text/html" }).end("<!doctype html>");
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

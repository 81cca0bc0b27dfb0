// Serves the demo.
import { join } from "node:path";
import { dist } from "./lib/project.ts";
import { serve } from "./lib/server.ts";

const folders = { "/": join(dist, "demo") };
const { origin } = await serve(folders, Number(process.env.PORT ?? 8080)).catch((error) => {
  if (error.code !== "EADDRINUSE" || process.env.PORT) throw error;
  return serve(folders);
});
console.log(`Ortolan's demo is at ${origin}/`);

// @ts-check
// Builds the package when it is installed from git. npm also runs this after `npm ci`, which must not build, and when it packs.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (process.env.npm_command !== "ci" && !existsSync("dist")) execSync("npm run -s build", { stdio: "inherit" });

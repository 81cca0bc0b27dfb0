#!/usr/bin/env node
// The ortolan command. docs/cli.md is its manual.
import { parseArgs } from "node:util";
import "../src/node.ts";
import { VERSION } from "../src/version.ts";
import { bench } from "./bench.ts";
import { check } from "./check.ts";
import { type Command, commonOptions, UsageError } from "./command.ts";
import { inspect } from "./inspect.ts";
import { run } from "./run.ts";
import { asJson, asText, table } from "./text.ts";

const commands = new Map<string | undefined, Command>(Object.entries({ check, inspect, run, bench }));

const overview = [
  "Usage: ortolan COMMAND [OPTIONS]",
  "",
  ...table([...commands].map(([name, { summary }]) => [`${name}`, summary])),
  "",
  "Each command takes --help and --json.",
];

function help(name: string, { summary, operands, options }: Command): string[] {
  const rows = Object.entries({ ...options, ...commonOptions }).map(([option, { value, help, short }]) => [
    `${short ? `-${short}, ` : "    "}--${option} ${value ?? ""}`,
    help,
  ]);
  const status = "The exit status is 0 on success, 1 if a model or a run fails, and 2 for a bad argument or file.";
  return [`Usage: ortolan ${name} ${operands} [OPTIONS]`, "", summary, "", ...table(rows), "", status];
}

function parse(command: Command, args: string[]) {
  const options = Object.entries({ ...command.options, ...commonOptions }).map(([name, { value, short }]) => [
    name,
    { type: value ? "string" : "boolean", multiple: true, ...(short && { short }) },
  ]);
  try {
    const { values, positionals } = parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
    return { flags: values as Record<string, string[]>, operands: positionals };
  } catch (cause) {
    throw new UsageError((cause as Error).message.replaceAll("\n", " "));
  }
}

async function main([name, ...args]: string[]): Promise<number> {
  const print = (lines: string[]) => process.stdout.write(asText(lines));
  if (name === "--version" || name === "--help" || name === "-h" || name === "help") {
    print(name === "--version" ? [VERSION] : overview);
    return 0;
  }
  const command = commands.get(name);
  if (!name || !command) throw new UsageError(`expected one of the commands ${[...commands.keys()].join(", ")}`);
  const { flags, operands } = parse(command, args);
  if (flags.help) {
    print(help(name, command));
    return 0;
  }
  const [model, ...rest] = operands;
  if (!model) throw new UsageError(`a model is required: ortolan ${name} ${command.operands}`);
  const { json, text, status = 0 } = await command.run(model, rest, flags);
  if (flags.json) process.stdout.write(asJson(json()));
  else print(text());
  return status;
}

function fail(error: Error & { code?: string; syscall?: string }): number {
  const { code = "INTERNAL", message, syscall } = error;
  if (process.argv.includes("--json")) process.stdout.write(asJson({ error: { ...error, code, message } }));
  else process.stderr.write(asText([`ortolan: ${message}`]));
  return error instanceof UsageError || code === "READ_FAILED" || syscall ? 2 : 1;
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
void main(process.argv.slice(2))
  .catch(fail)
  .then((status) => {
    process.exitCode = status;
  });

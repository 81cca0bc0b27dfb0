// Finds the cases in a folder, and says what is expected of each.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import protobuf from "protobufjs";
import known from "../../internal/cases/known-failures.json" with { type: "json" };
import type { Case, Outcome } from "./run.ts";

export function findCases(folder: string, filter = /(?:)/): Case[] {
  return readdirSync(folder)
    .filter((name) => filter.test(name) && existsSync(join(folder, name, "model.onnx")))
    .map((name) => ({
      name,
      dataSets: readdirSync(join(folder, name)).filter((entry) => entry.startsWith("test_data_set_")),
    }));
}

/** Returns what is wrong, if anything. A case.json may ask for a refusal that mentions one of some words. */
export function judge(caseFolder: string, { code, message }: Outcome): string | undefined {
  const path = join(caseFolder, "case.json");
  const { expect, mentions }: { expect?: string; mentions: string[] } = existsSync(path)
    ? JSON.parse(readFileSync(path, "utf8"))
    : {};
  if (expect !== "reject") return message;
  if (!code || code === "INTERNAL") return `expected a refusal, got ${message ?? "a result"}`;
  return mentions.some((word) => message?.toLowerCase().includes(word))
    ? undefined
    : `"${message}" mentions none of ${mentions}`;
}

/** internal/cases/known.go documents the entries. */
const knownFailures = Object.entries(known as Record<string, string | { reason: string; only: string[] }>).map(
  ([pattern, entry]) => {
    const { reason, only } = typeof entry === "string" ? { reason: entry, only: undefined } : entry;
    if (!reason) throw new Error(`the known failure ${pattern} has no reason`);
    return { pattern: new RegExp(pattern), reason, only };
  },
);

/** Gives the reason why a case should fail on a provider that goes by any of the names. */
export const knownFailure = (name: string, providerNames: string[]): string | undefined =>
  knownFailures.find(
    ({ pattern, only }) => pattern.test(name) && (only?.some((n) => providerNames.includes(n)) ?? true),
  )?.reason;

const Model = protobuf
  .parse(`syntax = "proto3"; message Model { Graph graph = 7; } message Graph { repeated Value inputs = 11; repeated Value outputs = 12; }
    message Value { Type type = 2; } message Type { Tensor tensor = 1; } message Tensor { int32 element = 1; }`)
  .root.lookupType("Model");

/** ONNX numbers float32, float64, float16, bool, string and the eight integers of 8 to 64 bits from 1 to this. */
const LAST_PEER_TYPE = 13;

/** Whether onnxruntime-web's JavaScript API can carry a case: every input and output is a tensor of one of those types. */
export function peerCarries(caseFolder: string): boolean {
  try {
    const { graph } = Model.toObject(Model.decode(readFileSync(join(caseFolder, "model.onnx"))), { arrays: true });
    return [...graph.inputs, ...graph.outputs].every(({ type }) => type.tensor.element <= LAST_PEER_TYPE);
  } catch {
    return false; // The file is malformed, or a value is no tensor.
  }
}

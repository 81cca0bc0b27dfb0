// The sweep over operator families. scripts/models/families.go lists its rows.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeModels } from "../lib/project.ts";
import { modelFolder } from "../lib/real-models.ts";
import type { Workload } from "./workloads.ts";

export interface Member extends Workload {
  family: string;
}

export function writeFamilies(): Member[] {
  writeModels("families", modelFolder);
  return JSON.parse(readFileSync(join(modelFolder, "families", "index.json"), "utf8"));
}

/** Gives each family's rows, and then all rows together. */
export function byFamily<Row extends Member>(rows: Row[]): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) groups.set(row.family, [...(groups.get(row.family) ?? []), row]);
  return groups.set("All", rows);
}

import { z } from "zod";
import { count, firstLine, listSome } from "../core/base/text";
import { Stage } from "../core/model/stages";
import { ScriptFailure } from "../workspace/scripts/results";
import type { Baseline } from "./baseline-cache";
import type { CommandRecord } from "./checks/command";
import { databaseRow } from "./migrations/on-base";
import { hasRun, isFailure, unloadedFiles } from "./suites/report";

/** What the checks find on a base, for people. */
export const BaseReport = z.object({
  rows: z.array(Stage),
  scriptFailures: z.array(ScriptFailure),
  unfit: z.string().nullable(),
});
export type BaseReport = z.infer<typeof BaseReport>;

export function reportOn(baseline: Baseline): BaseReport {
  const { prepare, types, checks, scriptFailures, lockfileRefusal, unfit } = baseline;
  const drift = "Doesn't match the manifests, so other versions may be installed";
  const rows = [
    ...(lockfileRefusal ? [{ name: "lockfile", passed: false, found: drift, durationMs: 0 }] : []),
    ...commandRow("generate", prepare),
    ...(baseline.database ? [databaseRow(baseline.database)] : []),
    ...(types ? [typesRow(types)] : []),
    ...testsRow(baseline),
    ...Object.entries(checks).flatMap(([name, records]) => commandRow(name, records)),
  ];
  return { rows, scriptFailures, unfit };
}

function commandRow(name: string, records: readonly CommandRecord[]): Stage[] {
  if (records.length === 0) return [];
  const failed = records.filter(({ exitCode }) => exitCode !== 0).length;
  const commands = count(records.length, "command");
  const durationMs = records.reduce((sum, record) => sum + record.durationMs, 0);
  return [
    {
      name,
      passed: failed === 0,
      found: failed ? `${failed} of ${commands} failed` : `${commands} passed`,
      durationMs,
    },
  ];
}

function typesRow({ diagnostics, checkedFiles, broken, durationMs }: NonNullable<Baseline["types"]>): Stage {
  const errors = `${count(diagnostics.length, "error")}${checkedFiles ? ` in ${count(checkedFiles.length, "file")}` : ""}`;
  return {
    name: "types",
    passed: !broken && diagnostics.length === 0,
    found: broken ? "Stopped early" : errors,
    durationMs,
  };
}

function testsRow({ tests }: Baseline): Stage[] {
  const rows = commandRow("tests", tests);
  if (!tests.some(({ report }) => report?.complete)) return rows;
  const results = tests.flatMap(({ report }) => report?.results ?? []);
  const ran = results.filter(hasRun);
  const failing = ran.filter(isFailure).length;
  const stops = results.filter(({ kind, file }) => kind === "fault" && !file).map(({ name }) => firstLine(name, 100));
  const flaky = tests.flatMap((record) => record.flaky).length;
  const unloaded = unloadedFiles(results).flatMap(({ file }) => file ?? []);
  const found = [
    `${count(ran.length, "test")} in ${count(tests.flatMap(({ report }) => report?.files ?? []).length, "file")}`,
    failing > 0 && `${failing} failing`,
    flaky > 0 && `${flaky} flaky`,
    unloaded.length > 0 && `can't load ${listSome(unloaded, 2)}`,
  ];
  return rows.map((row) => ({
    ...row,
    passed: row.passed && ran.length > 0,
    found: [found.filter(Boolean).join(", "), ...stops.slice(0, 3)].join(". "),
  }));
}

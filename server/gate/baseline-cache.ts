import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { TypeReport } from "../compiler/report";
import { Profile } from "../core/model/profile";
import { ScriptFailure } from "../workspace/scripts/results";
import { findPostgres, findRedis } from "../services/installed-servers";
import { LentSecrets } from "../workspace/lent-secrets";
import { CommandRecord } from "./checks/command";
import type { GateContext } from "./context";
import { DatabaseRecord } from "./migrations/on-base";
import { TestStepRecord } from "./suites/report";

/** Raise it when a record's meaning changes, such as how tests are named. */
const FORMAT = 5;
const KEPT_PER_PROJECT = 50;
/** The cause of an unfit base may lie outside the repository, and be fixed there without any commit. */
const REFUSAL_KEPT_MS = 60 * 60_000;

/** How each check goes on a base commit. The lists have one entry for each step of the command. */
export const Baseline = z.object({
  prepare: z.array(CommandRecord),
  /** Tracked files that `prepare` rewrites. */
  regenerated: z.array(z.string()),
  database: DatabaseRecord.optional(),
  types: TypeReport.nullable(),
  tests: z.array(TestStepRecord),
  checks: z.record(z.string(), z.array(CommandRecord)),
  /** Tracked files that the checks rewrite. */
  rewritten: z.array(z.string()),
  /** The install scripts that failed. */
  scriptFailures: z.array(ScriptFailure),
  /** The hosts that install scripts asked for in vain. */
  refusedHosts: z.array(z.string()).optional(),
  /** What the package manager said of a lockfile that it would not install as it is. */
  lockfileRefusal: z.string().nullable(),
  /** Why comparing a change with this base would prove little, or null. */
  unfit: z.string().nullable(),
  /** The check that showed it unfit, if those after it were left out. */
  stoppedAfter: z.enum(["types", "tests"]).nullable(),
});
export type Baseline = z.infer<typeof Baseline>;

/** A base on which nothing fails, and so nothing is excused. */
export function flawlessBase({ typecheck }: Profile): Baseline {
  return {
    prepare: [],
    regenerated: [],
    types: typecheck ? { diagnostics: [], checkedFiles: null, broken: null, output: "", durationMs: 0 } : null,
    tests: [],
    checks: {},
    rewritten: [],
    scriptFailures: [],
    lockfileRefusal: null,
    unfit: null,
    stoppedAfter: null,
  };
}

function folderOf({ workspace }: GateContext): string {
  return join(workspace.clone.folder, "baselines");
}

async function fileOf(context: GateContext): Promise<string> {
  const { base, profile } = context.snapshot;
  const contained = context.workspace.machine.sandbox.problem === null;
  const lent = new LentSecrets(context.workspace, profile).version;
  // Parsing puts the keys in one order, whether the profile comes from detection or from a run's log.
  const commands = Profile.parse({
    ...profile,
    protect: [],
    format: undefined,
    preview: undefined,
    elsewhere: undefined,
  });
  const node = await context.workspace.nodeVersion(profile);
  const { machine } = context.workspace;
  const servers = [
    profile.database?.kind === "postgresql" && findPostgres(machine),
    profile.redis && findRedis(machine),
  ];
  const settings = JSON.stringify([FORMAT, node, contained, lent, commands, ...servers.filter(Boolean)]);
  // The user's git settings and what they have pulled from Git LFS decide which bytes the base's files have.
  const form = await context.workspace.checkout.baseForm(base);
  return join(
    folderOf(context),
    `${base}-${createHash("sha256")
      .update(settings + form)
      .digest("hex")
      .slice(0, 16)}.json`,
  );
}

export async function readBaseline(context: GateContext): Promise<Baseline | null> {
  const file = await fileOf(context);
  try {
    const baseline = Baseline.parse(JSON.parse(await readFile(file, "utf8")));
    const isStale = baseline.stoppedAfter && Date.now() - (await stat(file)).mtimeMs > REFUSAL_KEPT_MS;
    return isStale ? null : baseline;
  } catch {
    // Missing or damaged, it is simply made again.
    return null;
  }
}

export async function forgetBaseline(context: GateContext): Promise<void> {
  await rm(await fileOf(context), { force: true });
}

export async function writeBaseline(context: GateContext, baseline: Baseline): Promise<void> {
  const folder = folderOf(context);
  await mkdir(folder, { recursive: true });
  await writeFileAtomic(await fileOf(context), JSON.stringify(baseline));

  const dated = await Promise.all(
    (await readdir(folder)).map(async (name) => {
      const path = join(folder, name);
      // Another process may be clearing out the same folder.
      return { path, time: (await stat(path).catch(() => null))?.mtimeMs ?? 0 };
    }),
  );
  for (const { path } of dated.sort((a, b) => b.time - a.time).slice(KEPT_PER_PROJECT)) await rm(path, { force: true });
}

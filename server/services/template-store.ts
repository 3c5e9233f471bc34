import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJsonFile, writeJsonFile } from "../system/json-file";
import { makeOnce } from "../workspace/make-once";
import { removeFolder } from "../workspace/remove-folder";
import type { ServiceContext } from "./context";
import { MigrationFailure } from "./job-result";

/** Raise it when what a stored database holds changes. */
const FORMAT = 1;
const KEPT_PER_PROJECT = 6;
/** A command opens its copy only when it first connects, which may be long after it has started. */
const IN_USE_MS = 2 * 60 * 60_000;

const Notes = z.object({ failure: MigrationFailure.nullable(), isEmbedded: z.boolean().optional() });
type Notes = z.infer<typeof Notes>;

/** The folder of the database that `key` describes. `fill` makes it in the folder that it is given, if it isn't there. */
export async function storedOnce(
  { workspace, signal }: ServiceContext,
  key: unknown[],
  fill: (folder: string) => Promise<Notes>,
): Promise<Notes & { folder: string }> {
  const parent = join(workspace.clone.folder, "databases");
  const entry = join(
    parent,
    createHash("sha256")
      .update(JSON.stringify([FORMAT, key]))
      .digest("hex")
      .slice(0, 24),
  );
  const isNew = !existsSync(entry);
  await makeOnce(entry, signal, async (draft) => {
    // The notes lie outside the folder that the sandbox writes in.
    mkdirSync(join(draft, "database"));
    writeJsonFile(join(draft, "notes.json"), await fill(join(draft, "database")));
  });
  utimesSync(entry, new Date(), new Date());
  if (isNew) await removeOldest(parent);
  return { ...Notes.parse(readJsonFile(join(entry, "notes.json"), Notes)), folder: join(entry, "database") };
}

async function removeOldest(parent: string): Promise<void> {
  const entries = readdirSync(parent)
    .filter((name) => /^\w+$/.test(name))
    .map((name) => join(parent, name))
    // Another process may be clearing out the same folder.
    .map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time);
  for (const { path, time } of entries.slice(KEPT_PER_PROJECT)) {
    if (Date.now() - time < IN_USE_MS) continue;
    // It loses its name first, so that nobody finds half of it.
    await rename(path, `${path}.old`).catch(() => undefined);
    await removeFolder(`${path}.old`);
    rmSync(`${path}.lock`, { force: true });
  }
}

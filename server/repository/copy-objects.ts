import { existsSync } from "node:fs";
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { git, gitBytes } from "./git";

/** Git would otherwise fetch what a partial clone lacks, by a command that the repository's settings can name. */
export const NO_FETCHING = { GIT_ALLOW_PROTOCOL: "none" };

/** The ids of what these revisions hold, as far as the repository has it. One that it doesn't know is passed over. */
export async function listObjects(
  repository: string,
  revisions: readonly string[],
): Promise<{ present: string[]; isWhole: boolean }> {
  const args = ["rev-list", "--objects", "--no-object-names", "--missing=print", "--ignore-missing", "--stdin"];
  const listed = await git(repository, args, { input: lines(revisions), env: NO_FETCHING });
  const rows = listed.split("\n").filter(Boolean);
  const present = rows.filter((row) => !row.startsWith("?"));
  return { present, isWhole: present.length === rows.length };
}

/** Gives the repository `to` those of these objects that it lacks. Unlike a fetch, this asks for no whole history. */
export async function copyObjects(from: string, to: string, ids: readonly string[]): Promise<void> {
  const answers = await git(to, ["cat-file", "--batch-check=%(objectname)"], { input: lines(ids) });
  const lacking = answers.split("\n").flatMap((row) => /^(\w+) missing$/.exec(row)?.[1] ?? []);
  if (lacking.length === 0) return;
  const pack = await gitBytes(from, ["pack-objects", "--quiet", "--stdout"], {
    input: lines(lacking),
    env: NO_FETCHING,
  });
  await git(to, ["index-pack", "--stdin"], { input: pack });
}

/** Copies into Holdpoint's clone whatever a repository has of these commits' history. It makes no ref. */
export async function copyHistory(from: string, cloneDir: string, commits: readonly string[]): Promise<void> {
  const copied = await git(cloneDir, ["for-each-ref", "--format=^%(objectname)", "refs/fetched"]);
  const { present } = await listObjects(from, [...commits, ...copied.split("\n").filter(Boolean)]);
  await copyObjects(from, cloneDir, present);

  // In a shallow repository, these commits have no parents to look for.
  const file = await git(from, ["rev-parse", "--path-format=absolute", "--git-path", "shallow"]);
  const ends = existsSync(file) ? (await readFile(file, "utf8")).split("\n").filter((id) => present.includes(id)) : [];
  if (ends.length > 0) await appendFile(join(cloneDir, "shallow"), lines(ends));
}

function lines(rows: readonly string[]): string {
  return rows.map((row) => `${row}\n`).join("");
}

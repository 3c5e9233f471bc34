import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { listObjects } from "./copy-objects";
import { git } from "./git";

const CHANGES = "changes";
const MOST_LOOSE_BYTES = 1024 ** 2;

/**
 * Git writes each version of a file whole. This moves such objects into one pack, where they are stored as their
 * differences. No object is ever missing meanwhile, so others may go on using the clone.
 */
export async function packLooseObjects(gitDir: string): Promise<void> {
  const folder = join(gitDir, "objects", "pack");
  const earlier = (await readdir(folder)).filter((name) => name.startsWith(`${CHANGES}-`));
  const packs = earlier.filter((name) => name.endsWith(".idx")).map((name) => name.replace(/idx$/, "pack"));
  const sizes = await Promise.all(packs.map(async (name) => (await stat(join(folder, name))).size));
  const loose = 1024 * Number(/(\d+) kilobytes/.exec(await git(gitDir, ["count-objects"]))?.[1]);
  // The pack is written anew each time, so the larger it is the more must have gathered.
  if (loose < Math.max(MOST_LOOSE_BYTES, ...sizes.map((size) => size / 4))) return;

  const args = ["pack-objects", "--quiet", "--delta-base-offset", "--stdin-packs", "--unpacked", join(folder, CHANGES)];
  const id = await git(gitDir, args, { input: packs.map((name) => `${name}\n`).join("") });
  for (const name of packs.filter((pack) => !pack.includes(id))) {
    for (const ending of ["idx", "pack", "rev"]) await rm(join(folder, name.replace(/pack$/, ending)), { force: true });
  }
  await git(gitDir, ["prune-packed", "--quiet"]);
}

/** Makes at `to` a clone with the fetched commits that are wanted, their history, and not one object more. */
export async function copyClone(from: string, to: string, isWanted: (commit: string) => boolean): Promise<void> {
  const format = await git(from, ["rev-parse", "--show-object-format"]);
  await mkdir(to, { recursive: true, mode: 0o700 });
  await git(to, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, "."]);
  const fetched = await git(from, ["for-each-ref", "--format=%(objectname)", "refs/fetched"]);
  const commits = fetched.split("\n").filter((commit) => commit && isWanted(commit));
  if (commits.length === 0) return;

  const { present } = await listObjects(from, commits);
  // Git can't write a pack onto another disk, so the new clone borrows the objects and packs them itself.
  const borrowed = join(to, "objects", "info", "alternates");
  await writeFile(borrowed, `${join(from, "objects")}\n`);
  const pack = ["pack-objects", "--quiet", "--delta-base-offset", join(to, "objects", "pack", "pack")];
  await git(to, pack, { input: `${present.join("\n")}\n` });
  await rm(borrowed);

  const shallow = join(from, "shallow");
  const ends = existsSync(shallow) ? (await readFile(shallow, "utf8")).split("\n") : [];
  const kept = ends.filter((id) => present.includes(id));
  if (kept.length > 0) await writeFile(join(to, "shallow"), `${kept.join("\n")}\n`);
  const input = commits.map((commit) => `update refs/fetched/${commit} ${commit}\n`).join("");
  await git(to, ["update-ref", "--stdin"], { input });
}

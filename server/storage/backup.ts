import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { chmod, cp, open } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { UNFINISHED_BACKUP } from "../config/ownership";
import { messageOf, UserFacingError } from "../core/base/errors";
import { examplesFolder } from "../repository/example";
import { copyClone } from "../repository/packing";
import { databaseFile, snapshotDatabase } from "../store/sqlite-file";
import { tryLock } from "../system/process-lock";
import { removeFolder } from "../workspace/remove-folder";
import { projectFolders } from "./caches";
import { pathsIn } from "./trash";

const OWN_FILES = ["settings.json", "keys.json", "token.json"];
/** All that a back-up which was cut off can have left. */
const WRITTEN = new RegExp(
  `^((holdpoint\\.db|${UNFINISHED_BACKUP})(-\\w+)?|${OWN_FILES.join("|")}|examples|projects)$`,
);
/** What a new disk has. */
const OF_THE_DISK = ["lost+found", ".DS_Store"];

export interface Backup {
  folder: string;
  projects: number;
  runs: number;
}

/** Makes a data folder that holds all of this one that can't be made again. Another process may own `home` meanwhile. */
export async function backUp(home: string, wanted: string): Promise<Backup> {
  const folder = realPath(resolve(wanted));
  const refuse = (why: string): never => {
    throw new UserFacingError("environment", `${folder} ${why}`);
  };
  if (`${folder}/`.startsWith(`${home}/`)) refuse("is inside the data folder: choose a place outside it.");
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    refuse(`can't be made a folder (${messageOf(error)}): choose another place.`);
  }
  const mark = join(folder, UNFINISHED_BACKUP);
  const contents = (): string[] => readdirSync(folder).filter((name) => !OF_THE_DISK.includes(name));
  const isOwn = (name: string): boolean => existsSync(mark) && WRITTEN.test(name);
  if (!contents().every(isOwn) || home.startsWith(`${folder}/`))
    refuse("is not empty: name a new folder, or an empty one.");

  // It will hold the keys, and the source of every project.
  await chmod(folder, 0o700);
  const lock = (await tryLock(mark)) ?? refuse("is being written by another back-up: wait for it, or choose another.");
  try {
    for (const name of contents()) if (!name.startsWith(UNFINISHED_BACKUP)) await removeFolder(join(folder, name));
    const counts = await copyInto(home, folder);
    rmSync(mark);
    return { folder, ...counts };
  } catch (error) {
    return refuse(`holds no whole back-up (${messageOf(error)}): mend that, and back up again.`);
  } finally {
    lock.release();
  }
}

/** The database goes first, so that the clones have every commit that its runs name. */
async function copyInto(home: string, folder: string): Promise<Omit<Backup, "folder">> {
  const counts = await snapshotDatabase(databaseFile(home), databaseFile(folder));
  const inBackup = (path: string): string => join(folder, relative(home, path));
  const files = OWN_FILES.map((name) => join(home, name)).filter((path) => existsSync(path));
  for (const path of files) await cp(path, inBackup(path), { dereference: true });
  for (const path of [databaseFile(home), ...files].map(inBackup)) {
    await chmod(path, 0o600);
    const handle = await open(path, "r");
    await handle.sync().finally(() => handle.close());
  }

  const examples = examplesFolder(home);
  if (existsSync(examples)) await cp(examples, inBackup(examples), { recursive: true, verbatimSymlinks: true });
  // A run's base may be in no other place, if the repository's history has been rewritten.
  for (const path of projectFolders(home).flatMap(pathsIn)) {
    if (basename(path) === "clone.git") await copyClone(path, inBackup(path), () => true);
    else if (/^(base-check\.json$|merging-)/.test(basename(path))) await cp(path, inBackup(path));
  }
  return counts;
}

/** With links resolved, though its last parts may not exist yet. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import type { TeamDatabase } from "../store/postgres/database";
import { databaseFile, upgradeCopies } from "../store/sqlite-file";
import { projectFolders } from "./caches";
import { pathsIn } from "./trash";

export type StoragePart = "database" | "upgradeCopies" | "clones" | "workspaces" | "packages" | "tools" | "rest";

/** The bytes on disk of each part of a data folder. A file with several names counts once. */
export async function measureStorage(home: string): Promise<Record<StoragePart, number>> {
  const file = databaseFile(home);
  const ofProjects = projectFolders(home).flatMap(pathsIn);
  const isClone = (path: string): boolean => basename(path) === "clone.git";
  const known = {
    database: [file, `${file}-wal`, `${file}-shm`],
    upgradeCopies: upgradeCopies(file),
    clones: ofProjects.filter(isClone),
    packages: [join(home, "cache")],
    tools: [join(home, "tools")],
    workspaces: ofProjects.filter((path) => !isClone(path)),
  };
  const counted = [...Object.values(known).flat(), join(home, "projects")];
  const parts = Object.entries({ ...known, rest: pathsIn(home).filter((path) => !counted.includes(path)) });

  const paths = parts.flatMap(([, own]) => own).filter((path) => existsSync(path));
  // It fails over a file that a run deletes meanwhile, and still gives the sum of the others.
  const { stdout } = await execa("du", ["-skH", "--", ...paths], { cwd: home, reject: false });
  const sizes = new Map([...stdout.matchAll(/^(\d+)\t(.*)$/gm)].map(([, size, path]) => [path, 1024 * Number(size)]));
  const sums = parts.map(([part, own]) => [part, own.reduce((sum, path) => sum + (sizes.get(path) ?? 0), 0)]);
  return Object.fromEntries(sums) as Record<StoragePart, number>;
}

export async function databaseBytes(database: TeamDatabase): Promise<number> {
  const [row] = await database.$queryRaw<
    { bytes: number }[]
  >`SELECT pg_database_size(current_database())::float8 AS bytes`;
  return row?.bytes ?? 0;
}

import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { variable } from "../config/environment";
import { UserFacingError } from "../core/base/errors";
import type { Machine } from "../workspace/machine";
import type { PostgresPrograms } from "./protocol";

/** What the sandbox shows of the machine's programs. */
const IN_SIGHT = /^\/(usr|bin|opt\/homebrew|nix\/store)\//;
/** Debian, the PostgreSQL project's RPMs and Homebrew keep each version off the PATH. */
const OFF_PATH: [parent: string, name: RegExp][] = [
  ["/usr/lib/postgresql", /^\d+$/],
  ["/usr", /^pgsql-\d+$/],
  ["/opt/homebrew/opt", /^postgresql@/],
  ["/usr/local/opt", /^postgresql@/],
];

/** The machine's PostgreSQL, with something that changes when it is upgraded. Null means the embedded one. */
export function findPostgres({ env }: Pick<Machine, "env">): (PostgresPrograms & { version: number }) | null {
  const wanted = variable(env, "HOLDPOINT_POSTGRES");
  if (wanted === "embedded") return null;
  const versions = OFF_PATH.flatMap(([parent, name]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((entry) => name.test(entry))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((entry) => join(parent, entry, "bin", "initdb")),
  );
  const onPath = which.sync("initdb", { path: env.PATH ?? "", nothrow: true }) ?? [];
  const folder = (wanted ? [join(wanted, "initdb")] : [onPath, ...versions].flat())
    .filter(existsSync)
    .map((path) => dirname(realpathSync(path)))
    .find((each) => IN_SIGHT.test(each) && existsSync(join(each, "postgres")));
  if (wanted && !folder)
    throw new UserFacingError(
      "environment",
      `HOLDPOINT_POSTGRES must be "embedded", or a folder with initdb and postgres under /usr, /opt/homebrew or /nix/store. ${wanted} is not.`,
    );
  if (!folder) return null;
  // PostgreSQL refuses to run as root. In a user namespace of its own it is nobody, and owns what root does.
  const prefix = process.getuid?.() === 0 ? ["unshare", "--user"] : [];
  return { prefix, folder, version: statSync(join(folder, "postgres")).mtimeMs };
}

export function findRedis({ env }: Pick<Machine, "env">): string | null {
  const found = ["redis-server", "valkey-server"].flatMap(
    (name) => which.sync(name, { path: env.PATH ?? "", nothrow: true, all: true }) ?? [],
  );
  return found.map((path) => realpathSync(path)).find((path) => IN_SIGHT.test(path)) ?? null;
}

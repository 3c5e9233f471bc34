import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Stored } from "../protocol";
import { copyContents, runToEnd, startServer, type Server } from "./server";

/** Nothing in a throw-away database has to survive a crash, and its memory must not be the machine's to clean up. */
const SETTINGS = [
  ...["fsync=off", "synchronous_commit=off", "full_page_writes=off", "shared_buffers=32MB", "max_connections=200"],
  ...["listen_addresses=", "port=5432", "jit=off", "timezone=UTC", "dynamic_shared_memory_type=mmap"],
];

const socketIn = (folder: string): string => join(folder, ".s.PGSQL.5432");

export async function createCluster(stored: Stored): Promise<void> {
  const { postgres, user, name } = stored;
  const data = join(stored.folder, "data");
  if (!postgres) return (await import("./embedded")).createEmbedded(data, user);
  const program = (file: string): string[] => [...postgres.prefix, join(postgres.folder, file)];
  const locale = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
  const options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", `--locale=${locale}`, "--no-sync", "--wal-segsize=1"];
  runToEnd([...program("initdb"), "-D", data, ...options]);
  const statements = [
    user === "postgres" ? "" : `CREATE ROLE "${user}" SUPERUSER CREATEDB LOGIN`,
    name === "postgres" ? "" : `CREATE DATABASE "${name}" OWNER "${user}"`,
  ];
  const single = ["--single", "-D", data, "-c", "fsync=off", "-c", "exit_on_error=on", "postgres"];
  runToEnd([...program("postgres"), ...single], `${statements.join("\n")}\n`);
}

/** Starts a copy of a stored database, in `scratch`/data. */
export async function startPostgres(stored: Stored, scratch: string): Promise<Server> {
  const data = join(scratch, "data");
  mkdirSync(data, { mode: 0o700 });
  copyContents(join(stored.folder, "data"), data);
  const { postgres } = stored;
  if (!postgres) return (await import("./embedded")).serveEmbedded(stored, scratch, socketIn(scratch));
  const settings = SETTINGS.flatMap((setting) => ["-c", setting]);
  const argv = [...postgres.prefix, join(postgres.folder, "postgres"), "-D", data, "-k", scratch, ...settings];
  return startServer(argv, socketIn(scratch), /ready to accept connections/);
}

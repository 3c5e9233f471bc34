import { execFileSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa, execaSync } from "execa";
import pg from "pg";
import which from "which";
import { scratchFolder } from "./scratch.ts";

const DEBIAN = "/usr/lib/postgresql";
const PREFIX = "holdpoint-postgres-";

/** The folder of the server's programs, which Debian keeps off the PATH. */
export const POSTGRES_PROGRAMS = [
  which.sync("initdb", { nothrow: true }),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().reverse() : []).map((version) =>
    join(DEBIAN, version, "bin", "initdb"),
  ),
].flatMap((path) => (path && existsSync(path) ? [dirname(realpathSync(path))] : []))[0];

export interface Cluster {
  url: string;
  /** "immediate" is a crash: the next start replays the write-ahead log. */
  stop(mode?: "fast" | "immediate"): Promise<void>;
  start(): Promise<void>;
  remove(): void;
}

/** PostgreSQL refuses to run as root, and so does Gitea. */
export function unprivileged(): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

/** A server of its own on loopback. Unless it is `durable`, it outlasts its own crash but not the machine's. */
export async function startCluster({ durable = false } = {}): Promise<Cluster> {
  const folder = durable ? mkdtempSync(join(tmpdir(), PREFIX)) : scratchFolder(PREFIX);
  const [data, passwordFile, password] = [
    join(folder, "data"),
    join(folder, "password"),
    randomBytes(16).toString("hex"),
  ];
  const as = unprivileged();
  writeFileSync(passwordFile, password);
  if (as.uid && as.gid) for (const path of [folder, passwordFile]) chownSync(path, as.uid, as.gid);
  const run = async (program: string, ...args: string[]): Promise<void> => {
    const env = { PATH: process.env.PATH, LC_ALL: "C" };
    await execa(join(POSTGRES_PROGRAMS ?? "", program), ["-D", data, ...args], {
      ...as,
      cwd: folder,
      env,
      extendEnv: false,
    });
  };
  await run("initdb", "--no-sync", "-E", "UTF8", "-U", "holdpoint", "-A", "scram-sha-256", `--pwfile=${passwordFile}`);

  // Below the ports that the system hands out, so that nothing takes it while the server is stopped.
  let port = randomInt(15_000, 30_000);
  const start = (): Promise<void> => {
    // A zone far from UTC shows any time that is stored or compared without one.
    const settings = [
      "listen_addresses=127.0.0.1",
      "unix_socket_directories=",
      `port=${port}`,
      `fsync=${durable}`,
      "timezone=Pacific/Auckland",
    ];
    return run(
      "pg_ctl",
      "start",
      "-w",
      "-t",
      "200",
      "-l",
      join(folder, "log"),
      "-o",
      settings.map((setting) => `-c ${setting}`).join(" "),
    );
  };
  await start().catch(() => ((port = randomInt(15_000, 30_000)), start()));
  // pg_ctl detaches the server, which would otherwise outlive a run that is interrupted.
  const abandon = (): void => {
    execaSync(join(POSTGRES_PROGRAMS ?? "", "pg_ctl"), ["stop", "-D", data, "-m", "immediate"], {
      ...as,
      cwd: folder,
      reject: false,
    });
    rmSync(folder, { recursive: true, force: true });
  };
  process.once("exit", abandon);
  const stop: Cluster["stop"] = (mode = "fast") => run("pg_ctl", "stop", "-w", "-t", "200", "-m", mode);
  return {
    url: `postgresql://holdpoint:${password}@127.0.0.1:${port}/postgres`,
    start,
    stop,
    remove() {
      process.off("exit", abandon);
      abandon();
    },
  };
}

export async function query<Row extends object>(url: string, sql: string, values: unknown[] = []): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query<Row>(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** The address of a new, empty database: by default on the server that all tests share. */
export async function createDatabase(cluster?: string, options = ""): Promise<string> {
  if (!cluster) {
    const response = await fetch(process.env.TEST_POSTGRES_STARTER ?? "");
    if (!response.ok) throw new Error(await response.text());
    cluster = await response.text();
  }
  const name = `test_${randomBytes(6).toString("hex")}`;
  await query(cluster, `CREATE DATABASE ${name} ${options}`);
  return cluster.replace(/\w+$/, name);
}

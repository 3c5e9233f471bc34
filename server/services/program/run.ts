import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import type { AddressPart } from "../../core/model/services";
import type { RunJob } from "../protocol";
import { writeEnvFile } from "./env-file";
import { askingFor, listenFor } from "./front";
import { startPostgres } from "./postgres";
import { standInFor } from "./prisma/stand-ins";
import { makeScratch, SQLITE_FILE } from "./scratch";
import { copyContents, startServer, type Server } from "./server";

interface Service {
  variables: Record<string, string>;
  /** `keep` says whether the command succeeded, so that what it left is worth saving. */
  end(keep: boolean): Promise<void>;
}

/** Runs a command with its services beside it, and exits as it does. */
export async function run(job: RunJob, [program = "", ...args]: string[], location: string): Promise<void> {
  const scratch = makeScratch(job.isAlone);
  const { database, redis } = job;
  const services = await startedOf([
    ...(database
      ? [database.need.kind === "sqlite" ? sqlite(database, scratch) : postgres(job, database, scratch)]
      : []),
    ...(redis ? [startRedis(job, redis, scratch)] : []),
  ]);
  const variables = Object.fromEntries(services.flatMap((service) => Object.entries(service.variables)));
  const env = { ...process.env, ...variables, ...standInFor(job.engines, location, scratch) };
  const examples = Object.fromEntries(job.envFile?.names.map((name) => [name, process.env[name]]) ?? []);
  const removeEnvFile = job.envFile && writeEnvFile(job.envFile.path, { ...examples, ...variables });
  const [code, signal] = (await once(spawn(program, args, { env, stdio: "inherit" }), "exit")) as [
    number | null,
    NodeJS.Signals,
  ];
  removeEnvFile?.();
  for (const service of services) await service.end(code === 0);
  if (!job.isAlone) rmSync(scratch, { recursive: true, force: true });
  process.exit(code ?? 128 + constants.signals[signal]);
}

/** A sandbox may forbid listening. A command that needs no service should still run. */
async function startedOf(starting: Promise<Service>[]): Promise<Service[]> {
  const results = await Promise.allSettled(starting);
  for (const result of results)
    if (result.status === "rejected") console.error(`Holdpoint could not start a service. ${String(result.reason)}`);
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

/** Zero is any that is free. */
function portFor({ isAlone, ownPorts }: RunJob, { port }: { port: number }): number {
  return isAlone && ownPorts ? port : 0;
}

function valuesOf(
  variables: Record<string, AddressPart>,
  address: Partial<Record<AddressPart, string>>,
): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).map(([name, part]) => [name, address[part] ?? ""]));
}

function sqlite({ need, from, saveTo }: NonNullable<RunJob["database"]>, scratch: string): Promise<Service> {
  const isInPlace = need.file !== undefined && !existsSync(need.file);
  const path = isInPlace && need.file ? need.file : join(scratch, SQLITE_FILE);
  mkdirSync(dirname(path), { recursive: true });
  const suffixes = ["", "-wal", "-shm", "-journal"];
  const copy = (source: string, target: string): void => {
    for (const suffix of suffixes) if (existsSync(source + suffix)) copyFileSync(source + suffix, target + suffix);
  };
  copy(join(from.folder, SQLITE_FILE), path);
  return Promise.resolve({
    variables: valuesOf(need.variables, { url: `file:${path}`, path }),
    end(keep) {
      if (keep && saveTo) copy(path, join(saveTo, SQLITE_FILE));
      if (isInPlace) for (const suffix of suffixes) rmSync(path + suffix, { force: true });
      return Promise.resolve();
    },
  });
}

async function postgres(
  job: RunJob,
  { need, from, saveTo }: NonNullable<RunJob["database"]>,
  scratch: string,
): Promise<Service> {
  let server: Promise<Server> | undefined;
  const start = (): Promise<Server> => (server ??= startPostgres(from, scratch));
  const password = job.isAlone ? "postgres" : randomBytes(16).toString("hex");
  const port = await listenFor(portFor(job, need), start, job.isAlone ? undefined : askingFor(password));
  const { user, name, schema } = need;
  const urlOf = (database: string): string =>
    `postgresql://${user}:${password}@localhost:${port}/${database}${schema ? `?schema=${schema}` : ""}`;
  const address = {
    url: urlOf(name),
    shadow: urlOf("template1"),
    host: "localhost",
    port: String(port),
    user,
    password,
    name,
  };
  return {
    variables: valuesOf(need.variables, address),
    async end(keep) {
      const saves = keep && saveTo;
      // A sandbox of its own ends with all that is in it.
      if (!saves && (!server || job.isAlone)) return;
      await (await start()).stop();
      if (!saves) return;
      mkdirSync(join(saveTo, "data"), { mode: 0o700 });
      copyContents(join(scratch, "data"), join(saveTo, "data"));
    },
  };
}

async function startRedis(
  job: RunJob,
  { need, program }: NonNullable<RunJob["redis"]>,
  scratch: string,
): Promise<Service> {
  const socket = join(scratch, "redis.sock");
  const password = job.isAlone ? "" : randomBytes(16).toString("hex");
  const argv = [
    program,
    "--port",
    "0",
    "--unixsocket",
    socket,
    "--dir",
    scratch,
    "--save",
    "",
    "--requirepass",
    password,
  ];
  let server: Promise<Server> | undefined;
  // One file is several programs, and tells which to be by the name that it is called with.
  const start = (): Promise<Server> =>
    (server ??= startServer(argv, socket, /ready to accept connections/i, "redis-server"));
  const port = String(await listenFor(portFor(job, need), start));
  const url = `redis://${password && `default:${password}@`}localhost:${port}`;
  return {
    variables: {
      ...valuesOf(need.variables, { url, host: "localhost", port }),
      ...(password && { REDIS_PASSWORD: password }),
    },
    async end() {
      if (!job.isAlone) await (await server)?.stop();
    },
  };
}

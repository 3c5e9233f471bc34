import { accessSync, constants, existsSync, statSync } from "node:fs";
import semver from "semver";
import { capacityOf } from "../agents/models/capacity";
import { testConnection } from "../agents/models/test-connection";
import { variable, type Environment } from "../config/environment";
import { resolveModel } from "../config/model-connection";
import { ensureDataFolder, readOwner } from "../config/ownership";
import { readKeys, readSettings, replaceSaved } from "../config/stored-settings";
import { readToken } from "../config/token";
import { messageOf, UserFacingError } from "../core/base/errors";
import { count } from "../core/base/text";
import { Route } from "../core/model/conversation";
import { git } from "../repository/git";
import { Sandbox } from "../sandbox/sandbox";
import { checkDatabase, databaseFile } from "../store/sqlite-file";
import { freeMb, requireRoom } from "../system/disk";
import { printable, printableJson } from "./check/printable";
import { Connection } from "./connection";
import { EXIT } from "./exit-codes";

const OLDEST_GIT = "2.38.0";

/** Each says what it found, or throws the fault with its remedy. */
const CHECKS: Record<string, (env: Environment) => Promise<string>> = {
  async git() {
    const version = semver.coerce(await git("/", ["version"]))?.version ?? "0.0.0";
    if (semver.lt(version, OLDEST_GIT)) fault(`Version ${version} is too old: install git ${OLDEST_GIT} or newer.`);
    return `Version ${version}.`;
  },

  async sandbox(env) {
    const { problem } = await Sandbox.detect(ensureDataFolder(env), env);
    return problem ? fault(problem) : "It passed its self-test.";
  },

  async data(env) {
    const home = ensureDataFolder(env);
    try {
      accessSync(home, constants.W_OK);
    } catch {
      fault(`${home} is not yours to write: change its owner, or set HOLDPOINT_HOME to another.`);
    }
    if (statSync(home).mode & 0o077) fault(`Other users can look into ${home}: run "chmod 700" on it.`);
    requireRoom(home);
    for (const read of [readSettings, readKeys, readToken, readOwner]) read(home);
    const database = databaseFile(home);
    if (existsSync(database)) await checkDatabase(database);
    const free = freeMb(home);
    return `${home} is sound${free === Infinity ? "" : `, with ${(free / 1024).toFixed(1)} GB free`}.`;
  },

  async model(env) {
    const connections = Route.options.map((route) => resolveModel(ensureDataFolder(env), env, route));
    const byName = new Map(connections.map((connection) => [connection.name, connection]));
    for (const connection of byName.values()) await testConnection(connection);
    const sizes: string[] = [];
    for (const connection of byName.values()) {
      const { contextTokens } = await capacityOf(connection);
      if (contextTokens) sizes.push(` ${connection.id} takes ${count(contextTokens, "token")}.`);
    }
    return `${[...byName.keys()].join(" and ")} answered.${sizes.join("")}`;
  },
};

/** For a team. It comes before the model's check, since that needs the settings that it reads. */
async function checkTeam(env: Environment): Promise<string> {
  const { examineDatabase } = await import("../store/postgres/examine");
  const { version, workers, saved } = await examineDatabase(env);
  replaceSaved(ensureDataFolder(env), saved);
  return `PostgreSQL ${version} answered, and lists ${count(workers, "worker")}.`;
}

/** For someone who uses a remote server. That server calls the models, so the local model is not checked. */
async function checkServer(env: Environment): Promise<string> {
  const connection = new Connection(env);
  const { role, person } = await connection.request((api) => api.account.me.query());
  return `${connection.remote} takes the key${person ? ` of ${person.name}` : ""}, as ${role}.`;
}

/** It reads the variables raw, so that a malformed one fails its own check and the others still run. */
function checksFor(env: Environment): typeof CHECKS {
  if (variable(env, "HOLDPOINT_DATABASE_URL")) return { team: checkTeam, ...CHECKS };
  if (!variable(env, "HOLDPOINT_URL")) return CHECKS;
  return { ...Object.fromEntries(Object.entries(CHECKS).filter(([name]) => name !== "model")), server: checkServer };
}

function fault(message: string): never {
  throw new UserFacingError("environment", message);
}

/** `holdpoint doctor`. Without a repository it takes no lock and migrates nothing, so it works when no server will start. */
export async function runDoctor(env: Environment, json: boolean, repository?: string): Promise<number> {
  const checks: { name: string; ok: boolean; message: string }[] = [];
  for (const [name, check] of Object.entries(checksFor(env))) {
    // A repository can be tried before any model is chosen.
    if (name === "model" && repository !== undefined) continue;
    // A team's choice of model is in its database.
    if (name === "model" && checks.some((done) => done.name === "team" && !done.ok)) continue;
    const result = await check(env).then(
      (message) => ({ name, ok: true, message }),
      (error: unknown) => ({ name, ok: false, message: messageOf(error) }),
    );
    checks.push(result);
    if (!json) console.log(`${result.ok ? "ok    " : "FAILED"}  ${name.padEnd(8)}  ${printable(result.message)}`);
  }
  const print = (line: string): void => void (json || console.log(line));
  const project =
    repository === undefined
      ? undefined
      : await (await import("./doctor-repository")).examineRepository(env, repository, print);
  if (project === null) return EXIT.interrupted;
  const ok = checks.every((check) => check.ok) && (project?.ok ?? true);
  if (json) console.log(printableJson({ ok, checks, project }));
  return ok ? EXIT.success : EXIT.failed;
}

import { join } from "node:path";
import type { Mount } from "../sandbox/command";
import { OLD_ENGINE, standInEngines } from "../workspace/prisma";
import type { ExecOptions } from "../workspace/workspace";
import { installedPrisma, schemasOf, type ServiceContext } from "./context";
import { exampleVariables, settingWords } from "./example-variables";
import { findRedis } from "./installed-servers";
import { servicesProgram } from "./launch";
import type { RunJob, Stored } from "./protocol";

/** The database that a command gets a copy of, and the folder that is to keep what the command makes of it. */
export interface Source {
  from: Stored | null;
  saveTo?: string;
}

/**
 * `given`, with what puts the example variables and the project's services around a command. With no `source` nothing
 * is started, and the services' variables only exist.
 */
export async function optionsFor(
  context: ServiceContext,
  given: ExecOptions,
  source: Source | null,
): Promise<ExecOptions> {
  const { workspace, snapshot } = context;
  const { machine } = workspace;
  const { profile } = snapshot;
  const examples = await exampleVariables(context, given.cwd ?? profile.root);
  // Whoever passes a service's address on in Settings has a server of their own for the tests.
  const isOwn = ({ variables }: { variables: Record<string, string> }): boolean =>
    Object.entries(variables).some(([name, part]) => /url|path|host/.test(part) && name in (given.env ?? {}));
  const need = profile.database && !isOwn(profile.database) ? profile.database : null;
  const unused = Object.entries(need?.variables ?? {}).flatMap(([name, part]): [string, string][] =>
    part === "url" ? [[name, need?.kind === "sqlite" ? "file::memory:" : "postgresql://unused.invalid/unused"]] : [],
  );
  const within = settingWords({ ...examples, ...Object.fromEntries(unused) });

  const prisma = (await schemasOf(context)).find(({ tool }) => tool === "prisma");
  const isContained = machine.sandbox.problem === null;
  const redis = source && profile.redis && !isOwn(profile.redis) ? findRedis(machine) : null;
  const file = need?.file && join(workspace.root, need.file);
  const job: RunJob = {
    isAlone: isContained && process.platform === "linux" && !given.network,
    // A set-up command may start a server of its own on the project's port.
    ownPorts: !profile.setUp?.length,
    database: need && source?.from ? { need: { ...need, file }, from: source.from, saveTo: source.saveTo } : undefined,
    redis: redis && profile.redis ? { need: profile.redis, program: redis } : undefined,
    envFile: profile.envFile
      ? { path: join(workspace.root, profile.envFile), names: Object.keys(examples) }
      : undefined,
    engines: prisma ? standInEngines(machine) : [],
  };
  if (!job.database && !job.redis && !job.envFile && job.engines.length === 0) return { ...given, within };

  // Since Prisma 5 this variable earns a warning at every step.
  const withoutOld = prisma && installedPrisma(context, prisma).major >= 5 ? ["env", "-u", OLD_ENGINE] : [];
  const { argv, mounts } = servicesProgram();
  const { from, saveTo } = job.database ?? {};
  const folders: Mount[] = [
    ...(from ? [from.folder, from.empty] : []).map((path): Mount => ({ kind: "read", path })),
    ...(saveTo ? [{ kind: "write" as const, path: saveTo }] : []),
  ];
  return {
    ...given,
    within: [...withoutOld, ...within, ...argv, "run", JSON.stringify(job)],
    mounts: [...mounts, ...folders, ...(given.mounts ?? [])],
  };
}

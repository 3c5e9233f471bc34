import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { keepEnds } from "../core/base/text";
import type { Mount } from "../sandbox/command";
import { packagePath } from "../system/package-root";
import type { Machine } from "../workspace/machine";
import { JobResult } from "./job-result";
import type { CreateJob, MigrateJob } from "./protocol";

const JOB_TIMEOUT_MINUTES = 5;
const PACKAGES = [
  "pg",
  "zod",
  "@electric-sql/pglite",
  "@libsql/client",
  "@prisma/schema-engine-wasm",
  "@prisma/adapter-libsql",
];

export interface Program {
  argv: [string, string];
  mounts: Mount[];
}

let located: Program | undefined;

/** The program that runs the services in the sandbox, and what it must see there: its own folder and its packages. */
export function servicesProgram(): Program {
  if (located) return located;
  const folder = packagePath("dist", "services");
  const { resolve } = createRequire(packagePath("package.json"));
  const stores = PACKAGES.flatMap((name) => /^.*?\/(node_modules|\.pnpm)(?=\/)/.exec(resolve(name))?.[0] ?? []);
  // Where the packages are linked in, Node looks for them by the link.
  const paths = new Set([folder, ...stores, packagePath("node_modules")]);
  return (located = {
    argv: [realpathSync(process.execPath), join(folder, "main.mjs")],
    mounts: [...paths].map((path) => ({ kind: "read", path })),
  });
}

/** The job could not be done at all, which says nothing of the migrations. */
export class JobCrashed extends Error {}

/** Migrations are a repository's code, so they too run in the sandbox. They see nothing but their databases. */
export async function runJob(
  { home, sandbox }: Machine,
  job: CreateJob | MigrateJob,
  signal: AbortSignal | undefined,
): Promise<JobResult> {
  const { argv, mounts } = servicesProgram();
  const file = join(home, "cache", "database-jobs", `${randomUUID()}.json`);
  const read = job.job === "migrate" ? [file, job.from.folder, job.from.empty] : [file];
  const written = job.job === "migrate" ? job.saveTo : job.stored.folder;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(job));
  try {
    const { exitCode, timedOut, output, stdout } = await sandbox.run(
      {
        argv: [...argv, "job", file],
        cwd: dirname(argv[1]),
        mounts: [
          ...mounts,
          ...read.map((path): Mount => ({ kind: "read", path })),
          ...(written ? [{ kind: "write" as const, path: written }] : []),
        ],
      },
      { signal, captureStdout: true, timeoutMs: JOB_TIMEOUT_MINUTES * 60_000 },
    );
    if (timedOut) throw new JobCrashed(`It was stopped after ${JOB_TIMEOUT_MINUTES} minutes.`);
    if (exitCode !== 0) throw new JobCrashed(/^\w*Error: (.+)/m.exec(output)?.[1] ?? keepEnds(output.trim(), 600));
    return JobResult.parse(JSON.parse(stdout.slice(stdout.lastIndexOf("\n"))));
  } finally {
    rmSync(file, { force: true });
  }
}

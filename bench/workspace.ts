// How soon a project's next run has its workspace, beside a new worktree and an install from a warm cache.
import { readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { UserFacingError } from "../server/core/base/errors";
import { git } from "../server/repository/git";
import { Sandbox } from "../server/sandbox/sandbox";
import { commandsFor, managerEnvironment } from "../server/workspace/package-managers";
import { WorkspacePool } from "../server/workspace/pool";
import type { Snapshot } from "../server/workspace/workspace";
import { median, type Report } from "./figures";
import { commitFiles, generateProject } from "./generate";
import { Subject } from "./subject";

const ROUNDS = 5;
const TARGET = 10;

const WEB_STACK = {
  "@prisma/client": "7",
  "@trpc/client": "11",
  "@trpc/server": "11",
  next: "16",
  prisma: "7",
  react: "19",
  "react-dom": "19",
};

export async function measureWorkspaces(home: string, repository?: string): Promise<Report> {
  const pool = new WorkspacePool({ home, env: process.env, sandbox: await Sandbox.detect(home, process.env) });
  const lines = [
    "| Project | Worktree and install | Holdpoint | Faster by | Target |",
    "| --- | --- | --- | --- | --- |",
  ];
  let missed = false;
  try {
    const projects = repository
      ? { [repository]: repository }
      : {
          "npm: TypeScript and vitest": await lockedProject(pool, "package-lock.json", {}),
          "pnpm: also Next.js, tRPC and Prisma": await lockedProject(pool, "pnpm-lock.yaml", {
            packageManager: "pnpm@10",
            dependencies: WEB_STACK,
          }),
        };
    for (const [name, folder] of Object.entries(projects)) {
      const { byHand, pooled } = await measure(pool, await Subject.open(pool, folder));
      const met = byHand / pooled >= TARGET;
      missed ||= !met;
      const times = [byHand, pooled].map((ms) => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`);
      const cells = [name, ...times, `${(byHand / pooled).toFixed(1)}×`, `≥ ${TARGET}×, ${met ? "met" : "MISSED"}`];
      lines.push(`| ${cells.join(" | ")} |`);
    }
  } finally {
    pool.close();
  }
  return { table: lines.join("\n"), missed };
}

/** The generated project with a lockfile, without which the other side would have to resolve every version. */
async function lockedProject(pool: WorkspacePool, lockfile: string, more: object): Promise<string> {
  const folder = join(pool.machine.home, `with-${lockfile}`);
  await generateProject(folder, "6.0");
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as object;
  await commitFiles(folder, { "package.json": JSON.stringify({ ...manifest, ...more }), "notes.txt": "" });

  const { workspace, base } = await Subject.open(pool, folder);
  await workspace.load(base);
  const profile = { ...base.profile, packageManager: { ...base.profile.packageManager, lockfile } };
  const { output } = await workspace.installation.download(commandsFor(profile.packageManager).update, profile, ".");
  const text = workspace.files.readText(lockfile);
  if (!text) throw new UserFacingError("environment", `The install wrote no ${lockfile}.\n${output}`);
  pool.release(workspace);
  await commitFiles(folder, { [lockfile]: text });
  return folder;
}

async function measure(pool: WorkspacePool, subject: Subject): Promise<{ byHand: number; pooled: number }> {
  const { base } = subject;
  const { clone } = subject.workspace;
  let workspace = subject.workspace;
  await workspace.load(base);
  await timeByHand(pool, subject); // Warms the cache.

  const times = { byHand: [] as number[], pooled: [] as number[] };
  for (let round = 0; round < ROUNDS; round++) {
    // The run before has left its edits and output, and the target has moved on since.
    await workspace.exec("mkdir -p dist && for n in $(seq 100); do echo $n > dist/$n.js; done; echo >> package.json");
    pool.release(workspace);
    const next = await movedOn(subject, `Round ${round}`);

    const started = performance.now();
    workspace = await pool.acquire(clone);
    await workspace.load(next);
    times.pooled.push(performance.now() - started);
    if ((await workspace.checkout.changedPaths()).length > 0) throw new Error("The workspace was not clean.");
    times.byHand.push(await timeByHand(pool, subject));
  }
  return { byHand: median(times.byHand), pooled: median(times.pooled) };
}

async function movedOn({ workspace: { clone }, base }: Subject, text: string): Promise<Snapshot> {
  const tree = await clone.writeTree(base.base, new Map([["notes.txt", { mode: "100644", bytes: Buffer.from(text) }]]));
  const identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"];
  const commit = await git(clone.gitDir, [
    ...identity,
    "commit-tree",
    "--no-gpg-sign",
    "-p",
    base.base,
    "-m",
    text,
    tree,
  ]);
  return { ...base, base: commit, tree, dependencies: commit };
}

/** Outside the sandbox and with no scripts, where an install is at its quickest: pnpm can use hard links. */
async function timeByHand({ machine: { home } }: WorkspacePool, { workspace, base }: Subject): Promise<number> {
  const { packageManager: manager, root } = base.profile;
  const commands = commandsFor(manager);
  const [program, ...args] = manager.lockfile ? commands.frozen : commands.update;
  const folder = join(home, "worktree");
  const settings = Object.entries(commands.env(join(home, "cache", manager.name)));
  const env = {
    ...managerEnvironment(manager),
    ...Object.fromEntries(settings.filter(([name]) => !name.endsWith("import_method"))),
    PATH: [workspace.installation.toolchain?.bin, process.env.PATH].filter(Boolean).join(delimiter),
  };

  const started = performance.now();
  await git(workspace.clone.gitDir, ["worktree", "add", "--quiet", "--force", "--detach", folder, base.base]);
  await execa(program, args, { cwd: join(folder, root), env });
  const elapsed = performance.now() - started;
  rmSync(folder, { recursive: true });
  return elapsed;
}

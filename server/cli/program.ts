import { Command, CommanderError, Option } from "@commander-js/extra-typings";
import manifest from "../../package.json" with { type: "json" };
import { dataFolder, type Environment } from "../config/environment";
import { messageOf, UserFacingError } from "../core/base/errors";
import { asKnownFault } from "../system/disk";
import { printable, printableJson } from "./check/printable";
import { examplesOf } from "./examples";
import { EXIT } from "./exit-codes";
import {
  attachOption,
  doneOf,
  effortOption,
  landOption,
  limitsOf,
  repeated,
  toNumber,
  toParallel,
  toPort,
  withDone,
  withLimits,
} from "./options";
import type { RunCommands } from "./run-commands";

const DEFAULT_PORT = 4653;
const OTHER_MODEL = "in place of HOLDPOINT_MODEL or Settings";
const NO_SANDBOX = "go on without a sandbox, should this machine have none";

/** Runs one command line, and returns its exit code. Each command loads its own code, so that small ones start quickly. */
export async function runProgram(argv: readonly string[], env: Environment): Promise<number> {
  let exitCode: number = EXIT.success;
  let refusalCode: number = EXIT.refused;
  const json = argv.includes("--json");

  async function withRuns(act: (commands: RunCommands) => Promise<number>): Promise<void> {
    const commands = new (await import("./run-commands")).RunCommands(env, json);
    exitCode = await act(commands).finally(() => commands.close());
  }

  const program = new Command("holdpoint")
    .description(manifest.description)
    .version(manifest.version)
    .addHelpText("afterAll", ({ command: asked }) => examplesOf(asked.name()))
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  // eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- commander derives it from `usage`
  const command = <Usage extends string>(usage: Usage, description: string) =>
    program.command(usage).description(description).option("--json", "print one JSON value");

  program
    .command("serve")
    .description("serve the dashboard and print a sign-in link (the default)")
    .option("--port <n>", "the port to listen on", toPort, DEFAULT_PORT)
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .action(async (options) => (await import("./serve")).serve(options, env));

  program
    .command("worker")
    .description("work on a team's runs, from the PostgreSQL database of HOLDPOINT_DATABASE_URL")
    .option("--runs <n>", "runs at a time (default: 2)", toParallel)
    .option("--checks <n>", "heavy checks at a time (default: one for four cores)", toParallel)
    .option("--port <n>", "answer /api/health and /api/ready on this port", toPort)
    .option("--host <host>", "the address for --port", "127.0.0.1")
    .action(async ({ runs, checks, ...probes }) => {
      const machine = { ...(runs && { parallelRuns: runs }), ...(checks && { parallelChecks: checks }) };
      await (await import("./team")).runWorker(machine, probes, env);
    });

  program
    .command("db")
    .description("move to a team's database")
    .command("copy")
    .description("copy this data folder's history into the PostgreSQL database of HOLDPOINT_DATABASE_URL")
    .option("--json", "print one JSON value")
    .action(async () => (await import("./db-copy")).copyDatabase(env, json));

  withLimits(withDone(command("run [goal]", "start a task, and follow it until it ends or needs you")))
    .option("--issue <url>", "an issue of the repository, by its URL or number; the goal may then be left out")
    .option("--repo <dir|url>", "the repository's folder, or its git URL (default: the current folder)")
    .option("--target <branch>", "the branch to merge into (default: the current one)")
    .option("--follow <run>", "follow up an ended run, knowing what was done and said")
    .addOption(attachOption())
    .addOption(landOption())
    .option("--draft", "open the pull request as a draft")
    .option("--protect <glob>", "paths that must not change; repeatable", repeated, [])
    .option("--agent <name>", "builtin, claude, codex, opencode, gemini or one from Settings (default: the project's)")
    .option("--model <provider:id>", OTHER_MODEL)
    .addOption(effortOption())
    .option("--priority <n>", "higher goes first in the queue", toNumber, 0)
    .option("--review-plan", "stop for approval of the plan")
    .option("--yes", "merge up to 3 green files with no findings unasked, if you say what counts as done")
    .option("--no-sandbox", NO_SANDBOX)
    .action((goal, options) => {
      if (goal === undefined && options.issue === undefined) program.error("error: missing required argument 'goal'");
      const issue = options.issue === undefined ? undefined : { link: options.issue, comments: [] };
      const { repo, target, follow, attach, land, protect, priority, agent, model = null, effort, sandbox } = options;
      const { reviewPlan = false, yes = false } = options;
      const how = {
        land,
        draft: options.draft,
        protect,
        priority,
        agent,
        model,
        effort,
        reviewPlan,
        yes,
        noSandbox: !sandbox,
      };
      const task = { goal, issue, done: doneOf(options), target, follow, limits: limitsOf(options), ...how };
      return withRuns((runs) => runs.run(repo, task, attach));
    });

  withLimits(command("ask <question>", "ask about a repository or a run, and change nothing"))
    .option("--repo <dir|url>", "the repository's folder, or its git URL (default: the current folder)")
    .addOption(new Option("--run <run>", "a run, whose agent answers from memory").conflicts("repo"))
    .addOption(attachOption())
    .option("--model <provider:id>", OTHER_MODEL)
    .addOption(effortOption())
    .option("--no-sandbox", NO_SANDBOX)
    .action((question, options) => {
      const { repo, run: runId, attach, model = null, effort, sandbox } = options;
      const asked = { question, runId, model, effort, limits: limitsOf(options), noSandbox: !sandbox };
      return withRuns((runs) => runs.askAbout(repo, asked, attach));
    });

  command(
    "review [branch]",
    "take work through the gate to a merge checkpoint: a branch, a pull request's URL, or the working tree",
  )
    .option("--repo <dir|url>", "the repository's folder, or its git URL", ".")
    .option("--target <branch>", "the branch to merge into (default: the project's)")
    .option("-m, --message <text>", "the commit message (default: from the work's commits or files)")
    .addOption(landOption())
    .option("--draft", "open the pull request as a draft")
    .option("--protect <glob>", "paths that must not change; repeatable", repeated, [])
    .option("--priority <n>", "higher goes first in the queue", toNumber, 0)
    .option("--yes", "merge up to 3 green files with no findings unasked")
    .option("--no-sandbox", NO_SANDBOX)
    .action((branch, { repo, target, message, land, draft, protect, priority, yes, sandbox }) => {
      const request = { branch, target, message, land, draft, protect, priority, yes, noSandbox: !sandbox };
      return withRuns((runs) => runs.review(repo, request));
    });

  command("approve <checkpoint>", "say yes at a checkpoint")
    .option("--acknowledge", "confirm all weakenings and batches of files")
    .action((id, options) => withRuns((runs) => runs.answer(id, "approve", options)));
  withDone(command("revise <checkpoint>", "send a plan or a change back to its author, or change what counts as done"))
    .option("--note <text>", "what to change")
    .addOption(attachOption())
    .action((id, options) => withRuns((runs) => runs.answer(id, "revise", { ...options, done: doneOf(options) })));
  command("reject <checkpoint>", "say no at a checkpoint")
    .option("--note <text>", "why")
    .action((id, options) => withRuns((runs) => runs.answer(id, "reject", options)));
  withLimits(
    withDone(command("resume <run>", "go on with a blocked or interrupted run, or hand its pull request to the agent"))
      .option("--note <text>", "advice or an answer for the agent")
      .addOption(attachOption())
      .option("--accept-base", "in this project, go on though the base's modules don't resolve or its tests don't load")
      .option("--model <provider:id>", "another model, from here on")
      .option("--as-branch", "land on a new local branch, in place of the merge or push that was blocked"),
  ).action((id, options) =>
    withRuns((runs) => runs.resume(id, { ...options, done: doneOf(options) }, limitsOf(options))),
  );
  command("undo <run>", "revert a run's commit, through the gate and the merge checkpoint").action((id) =>
    withRuns((runs) => runs.undo(id)),
  );
  command("cancel <run>", "end a run, leaving the repository as it was").action((id) =>
    withRuns((runs) => runs.cancel(id)),
  );
  command("delete <run>", "delete a run, and all that the data folder holds of it; a terminal asks first")
    .option("--with-follow-ups", "also delete its follow-ups, which hold a copy of its conversation")
    .action(async (id, { withFollowUps = false }) => {
      exitCode = await (await import("./delete")).runDelete(id, { json, withFollowUps }, env);
    });
  command("backup <dir>", "copy the data folder to a new one, which HOLDPOINT_HOME can name as it is").action(
    async (folder) => (await import("./backup")).runBackup(folder, env, json),
  );
  command("list", "list all runs, newest first").action(async () => (await import("./list")).listRuns(env, json));
  command("show <run>", "show where a run stands")
    .addOption(new Option("--diff", "print its change as a patch instead").conflicts("json"))
    .action((id, { diff }) => withRuns((runs) => (diff ? runs.diff(id) : runs.show(id))));

  command("export <run>", "print a run as JSON Lines: prompts, replies, tool calls, verdicts and approvals").action(
    (id) => withRuns((runs) => runs.export(id)),
  );
  command("replay <file>", "do an exported run's steps again, with no model, and name the first that differs")
    .option("--repo <dir>", "a repository that has the run's base commit", ".")
    .option("--yes", "run its unusual commands")
    .option("--install", "install its changed dependencies, with their scripts off")
    .option("--no-sandbox", NO_SANDBOX)
    .action(async (file, { repo, yes = false, install = false, sandbox }) => {
      exitCode = await (
        await import("./replay")
      ).runReplay(file, { repo, yes, install, noSandbox: !sandbox, json }, env);
    });

  command("check", "run the gate on a branch or the working tree, with no model")
    .option("--repo <dir>", "the repository", ".")
    .requiredOption("--base <ref>", "compare with the merge base of this and the head")
    .option("--head <ref>", "what to check (default: the working tree, untracked files included)")
    .option("--evidence", "also show which changed lines no test runs, and which small faults no test notices")
    .option("--install", "install changed dependencies, with their scripts off")
    .option("--accept-base", "go on though the base's modules don't resolve or its tests don't load")
    .option("--no-sandbox", NO_SANDBOX)
    .action(async ({ repo, base, head, evidence, install = false, sandbox, acceptBase }) => {
      refusalCode = EXIT.blocked;
      exitCode = await (
        await import("./check/command")
      ).runCheck({ repo, base, head, evidence, install, noSandbox: !sandbox, acceptBase, json }, env);
    });

  program
    .command("mcp")
    .description("give another agent the checks, as an MCP server on standard input and output")
    .option("--repo <dir>", "the repository", ".")
    .option("--install", "install changed dependencies, with their scripts off")
    .option("--no-sandbox", NO_SANDBOX)
    .action(async ({ repo, install = false, sandbox }) =>
      (await import("./mcp/serve")).serveMcp({ repo, install, noSandbox: !sandbox }, env),
    );

  command("doctor", "check git, the sandbox, the data folder and the model, and say how to fix each")
    .option("--repo <dir>", "in place of the model, set this repository up, and say what its checks cover")
    .action(async ({ repo }) => {
      exitCode = await (await import("./doctor")).runDoctor(env, json, repo);
    });

  try {
    // Not commander's default command, which would take a mistyped name for an argument of `serve`.
    const serves = argv.length === 0 || /^--(port|host)/.test(argv[0] ?? "");
    await program.parseAsync(serves ? ["serve", ...argv] : argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.success;
    const { code, message } = explain(asKnownFault(error, dataFolder(env)) ?? error);
    if (json) console.log(printableJson({ error: { code, message } }));
    else console.error(message.split("\n").map(printable).join("\n"));
    return code === "usage" ? EXIT.usage : refusalCode;
  }
}

function explain(error: unknown): { code: string; message: string } {
  if (error instanceof UserFacingError) return error;
  if (!(error instanceof CommanderError))
    return { code: "internal", message: `Holdpoint hit an unexpected error: ${messageOf(error)}` };
  const cause = error.message.replace(/^error: (.)/, (_, letter: string) => letter.toUpperCase()).replace(/\n/g, " ");
  return { code: "usage", message: `${cause.replace(/\.$/, "")}: see "holdpoint --help".` };
}

// Gives small tasks to the configured model, and has hidden tests judge what it hands over.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { z } from "zod";
import { limitsOf, withLimits } from "../server/cli/options";
import { addProject } from "../server/commands/projects";
import { openServices } from "../server/compose/solo";
import { dataFolder } from "../server/config/environment";
import { UserFacingError } from "../server/core/base/errors";
import { listSome } from "../server/core/base/text";
import { judge, type Result } from "./judge";
import { play } from "./play";
import { describeResult, formatTotals } from "./report";
import { createTaskRepository } from "./repository";
import type { EvalTask } from "./task";
import { TASKS } from "./tasks/all";

const program = withLimits(
  new Command("npm run eval --")
    .argument("[tasks...]", "the names of the tasks to run (default: all)")
    .option("--model <provider:id>", "in place of HOLDPOINT_MODEL or Settings")
    .option("--keep <folder>", "a new folder to keep the runs in, for reading with HOLDPOINT_HOME set to it")
    .option("--no-sandbox", "go on without a sandbox, should this machine have none")
    .addHelpText("after", `\nLimits are for each task. The tasks: ${TASKS.map(({ name }) => name).join(", ")}`),
).parse();
const options = program.opts();
const results: Result[] = [];

function taskNamed(name: string): EvalTask {
  const task = TASKS.find((each) => each.name === name);
  if (task) return task;
  const names = TASKS.map((each) => each.name);
  throw new UserFacingError("usage", `There is no task ${name}: choose from ${listSome(names, Infinity)}.`);
}

/** A data folder of its own keeps these runs out of your history. Your models, keys and prices are only linked. */
function makeDataFolder(): string {
  // npm runs scripts from the package's root, and tells where it was called from.
  const kept = options.keep && resolve(process.env.INIT_CWD ?? ".", options.keep);
  if (kept && !mkdirSync(kept, { recursive: true }))
    throw new UserFacingError("usage", `${kept} exists already: name a new folder.`);
  const home = realpathSync(kept ?? mkdtempSync(join(tmpdir(), "holdpoint-eval-")));
  const links = ["settings.json", "keys.json"].filter((name) => existsSync(join(dataFolder(process.env), name)));
  for (const name of links) symlinkSync(join(dataFolder(process.env), name), join(home, name));
  process.once("exit", () => {
    for (const path of kept ? links.map((name) => join(home, name)) : [home]) rmSync(path, { recursive: true });
  });
  return home;
}

async function evaluate(tasks: readonly EvalTask[], home: string): Promise<void> {
  const services = await openServices(home, process.env);
  const interrupt = (): void => void services.close().finally(() => process.exit(130));
  process.once("SIGINT", interrupt);
  try {
    await createTaskRepository(join(home, "tasks"), tasks);
    const { id: projectId } = await addProject(services, join(home, "tasks"));
    const choices = { projectId, model: options.model ?? null, limits: limitsOf(options), noSandbox: !options.sandbox };
    for (const task of tasks) {
      const result = await judge(services, task, await play(services, task, choices));
      results.push(result);
      console.error(describeResult(result));
    }
  } finally {
    await services.close();
  }
}

// Also after Ctrl-C or a fault: a slow model may never get through them all.
process.once("exit", () => results.length > 0 && console.log(formatTotals(results)));
try {
  await evaluate(program.args.length > 0 ? [...new Set(program.args)].map(taskNamed) : TASKS, makeDataFolder());
} catch (error) {
  if (!(error instanceof UserFacingError || error instanceof z.ZodError)) throw error;
  console.error(error instanceof z.ZodError ? error.issues[0]?.message : error.message);
  process.exitCode = 2;
}

import { get } from "node:http";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { UserFacingError } from "../core/base/errors";
import { quoteWord } from "../core/base/shell";
import { NO_PREVIEW_COMMAND } from "../core/model/preview";
import type { GateContext } from "../gate/context";
import { prepareSteps } from "../gate/prepare";
import { betweenSetUpAndTearDown, tearDownAfterKill } from "../gate/set-up";
import { TreeUnderTest } from "../gate/tree-under-test";
import { freePort } from "../sandbox/egress";
import { withServices } from "../services/with-services";
import { afterAwake, awakeNow } from "../system/awake-clock";
import { AppLog } from "./app-log";
import { seedCommand } from "./seed";
import { openWayIn, reachableAt } from "./way-in";

const START_MINUTES = 5;
const BUSY_PATIENCE_MS = 60_000;
const RETRY_MS = 100;
const LAST_OUTPUT_MS = 2000;
const QUOTED_LINES = 20;
/** Example variables most often give this one for the application's own address. */
const USUAL_PORT = 3000;
const SEED_FAILED = "The seed failed, so the database may be empty.";

export interface RunningApp {
  /** A Unix socket on the host that leads to the application's port. Its folder holds nothing else. */
  socket: string;
  /** The port that it has in its sandbox. It knows itself as `localhost` at that port. */
  port: number;
  /** What went wrong on the way without keeping it from starting, in sentences. */
  warnings: string[];
  /** The end of all that has been printed, from `prepare` on. */
  log(): string;
  /** Resolves when it is gone, by itself or by `stop`, and the workspace is free. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/**
 * Loads the snapshot and starts its application in the sandbox. It resolves once that answers HTTP, with whatever status.
 * The context's signal stops it, also after that.
 */
export async function startApp(
  given: GateContext,
  { onOutput }: { onOutput?: (text: string) => void } = {},
): Promise<RunningApp> {
  const context = withNothingLent(given);
  const { preview } = context.snapshot.profile;
  if (!preview) throw new UserFacingError("environment", NO_PREVIEW_COMMAND);
  const log = new AppLog();
  const warnings: string[] = [];
  const print = (text: string): void => {
    log.add(text);
    onOutput?.(text);
    if (text.includes(SEED_FAILED) && !warnings.includes(SEED_FAILED)) warnings.push(SEED_FAILED);
  };

  context.onProgress?.("Installing");
  const tree = await TreeUnderTest.open(context);
  await tree.load();
  for (const step of await prepareSteps(tree)) {
    context.onProgress?.("Preparing generated files");
    print(`$ ${step.text}\n`);
    // The gate lets a command fail that fails on the base too, and the application may well run without it.
    const { exitCode } = await tree.run(step, { onOutput: print });
    if (exitCode !== 0) warnings.push(`The prepare command "${step.text}" failed.`);
  }

  context.onProgress?.("Starting the application");
  const { socket, port, exited, ended, stop } = await launch(context, preview, print);
  const late = new AbortController();
  const cancelTimer = afterAwake(START_MINUTES * 60_000, () => late.abort());
  const isUp = await answers(socket, port, AbortSignal.any([late.signal, exited.signal]));
  cancelTimer();
  if (isUp) return { socket, port, warnings, log: () => log.toString(), ended, stop };

  const cause = exited.signal.aborted
    ? `The application ended with exit code ${String(exited.signal.reason)} before it answered.`
    : `The application did not answer within ${START_MINUTES} minutes. It must listen on the port in $PORT.`;
  await stop();
  context.signal?.throwIfAborted();
  const end = log.toString().trimEnd().split("\n").slice(-QUOTED_LINES).join("\n").slice(-4000);
  throw new UserFacingError("environment", `${[cause, ...warnings].join(" ")}\n${end}`);
}

/** A page can send whatever it knows to anyone, so the application gets none of the secrets that tests are lent. */
function withNothingLent(context: GateContext): GateContext {
  const profile = { ...context.snapshot.profile, copy: undefined, variables: undefined, network: undefined };
  return { ...context, snapshot: { ...context.snapshot, profile } };
}

/** `exited` has the exit code for its reason. */
type Launched = Pick<RunningApp, "socket" | "port" | "ended" | "stop"> & { exited: AbortController };

async function launch(context: GateContext, command: string, print: (text: string) => void): Promise<Launched> {
  const { workspace, snapshot, signal } = context;
  const hasOwnLoopback = workspace.machine.sandbox.problem === null && process.platform === "linux";
  const port = hasOwnLoopback ? USUAL_PORT : await freePort();
  const seed = await seedCommand(context);
  const shown = (text: string): string => `printf '$ %s\\n' ${quoteWord(text)}; sh -c ${quoteWord(text)}`;
  const text = [
    ...(seed ? [`${shown(seed)} || echo ${quoteWord(SEED_FAILED)}`] : []),
    `export PORT=${port}`,
    shown(command),
  ].join("\n");
  const script = betweenSetUpAndTearDown(workspace, snapshot.profile, { cwd: snapshot.profile.root, text });
  const options = await withServices(context, {});
  signal?.throwIfAborted();

  workspace.uses++;
  const app = workspace.spawn(["sh", "-c", script], {
    ...options,
    within: [...reachableAt(port), ...(options.within ?? [])],
  });
  signal?.addEventListener("abort", app.kill);
  app.child.stderr.setEncoding("utf8").on("data", print);
  const exited = new AbortController();
  const gone = new Promise<number | null>((resolve) => {
    app.child.once("exit", resolve).once("error", (error) => {
      print(error.message);
      resolve(127);
    });
  });
  const wayIn = await openWayIn(app).catch((error: unknown) => {
    app.kill();
    throw error;
  });
  const ended = gone.then(async (exitCode) => {
    signal?.removeEventListener("abort", app.kill);
    exited.abort(exitCode ?? 137);
    // Its last words may still be on their way. Only a child that has left its group keeps the stream open.
    await finished(app.child.stderr, { signal: AbortSignal.timeout(LAST_OUTPUT_MS) }).catch(() => undefined);
    await wayIn.close();
    workspace.checkout.reopen();
    if (exitCode === null) await tearDownAfterKill(workspace, snapshot.profile);
  });
  const stop = (): Promise<void> => {
    app.kill();
    return ended;
  };
  return { socket: wayIn.socket, port, exited, ended, stop };
}

/** Asks for the first page until it comes, or until the signal says to give up. */
async function answers(socketPath: string, port: number, signal: AbortSignal): Promise<boolean> {
  const headers = { host: `localhost:${port}`, accept: "text/html" };
  let busySince: number | undefined;
  while (!signal.aborted) {
    const status = await new Promise<number | undefined>((resolve) => {
      get({ socketPath, headers, signal, agent: false }, (response) => {
        response.on("error", () => undefined).resume();
        resolve(response.statusCode);
      }).on("error", () => resolve(undefined));
    });
    // Nuxt answers 503 until it has compiled. An application that keeps doing so is shown as it is.
    const isBusy = status === 503 && awakeNow() - (busySince ??= awakeNow()) < BUSY_PATIENCE_MS;
    if (status !== undefined && !isBusy) return true;
    await sleep(isBusy ? 5 * RETRY_MS : RETRY_MS);
  }
  return false;
}

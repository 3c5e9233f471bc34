import { availableParallelism } from "node:os";
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from "node:worker_threads";
import type { CheckResult, Compilation, Compiler, ProjectConfig } from "./compiler";
import { hasRoomForAnotherChecker } from "./memory";
import { Outputs } from "./outputs";

/** With fewer, the first thread is done before a second has read the project. */
const FEWEST_FILES = 200;
const FILES_AT_A_TIME = 5;

export interface Work {
  /** The folder of a compiler written in JavaScript. */
  compiler: string;
  config: ProjectConfig;
  outputs: ReadonlyMap<string, string>;
  files: readonly string[];
  emit: boolean;
}

export interface SecondThreadData extends Work {
  port: MessagePort;
}

/**
 * Checks files from the front, while another thread checks them from the back, until the two meet. This one never
 * waits for the other, so one that is slow or dies only fails to help.
 */
export function checkFromBothEnds(compilation: Compilation, work: Work): CheckResult {
  const { files, emit } = work;
  if (files.length < FEWEST_FILES || availableParallelism() < 2 || !hasRoomForAnotherChecker())
    return compilation.check(files, emit);

  const { port1: results, port2: port } = new MessageChannel();
  const { path, fileNames, options, projectReferences } = work.config;
  const config = { path, fileNames, options, projectReferences, errors: [] };
  const workerData: SecondThreadData = { ...work, config, port };
  // The bundle that this is part of.
  const thread = new Worker(new URL(import.meta.url), { workerData, transferList: [port] });
  thread.on("error", () => undefined);

  const all = compilation.check([], emit);
  const add = (checked: CheckResult["files"]): void => checked.forEach((result, file) => all.files.set(file, result));
  for (let next = 0; all.files.size < files.length; next += FILES_AT_A_TIME) {
    add(compilation.check(files.slice(next, next + FILES_AT_A_TIME), emit).files);
    for (let received; (received = receiveMessageOnPort(results));) add(received.message as CheckResult["files"]);
  }
  results.close();
  void thread.terminate();
  return all;
}

/** What the second thread does. */
export function checkFromTheBack(compiler: Compiler, { config, files, emit, port, ...work }: SecondThreadData): void {
  const outputs = new Outputs();
  for (const [path, text] of work.outputs) outputs.add(path, text);
  const compilation = compiler.open()(config, { previous: null, changed: [], outputs });
  for (let end = files.length; end > 0; end -= FILES_AT_A_TIME)
    port.postMessage(compilation.check(files.slice(Math.max(0, end - FILES_AT_A_TIME), end), emit).files);
}

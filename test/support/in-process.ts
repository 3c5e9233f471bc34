import { format } from "node:util";
import { onTestFinished, vi } from "vitest";
import { runProgram } from "../../server/cli/program";
import { createGate } from "../../server/gate/gate";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * A command line, run in this process to spare the start of another. It answers as `holdpoint` of cli.ts does. It takes
 * over this process's folder and output, so only one may run at a time, and it can be sent no signal.
 */
export async function holdpointHere(args, env, { cwd = process.cwd() } = {}) {
  const printed = { stdout: "", stderr: "", all: "" };
  const spies = [
    ["stdout", "log"],
    ["stderr", "error"],
  ].flatMap(([stream, method]) => {
    const write = (chunk) => {
      for (const name of [stream, "all"]) printed[name] += Buffer.from(chunk).toString();
      return true;
    };
    return [
      vi.spyOn(process[stream], "write").mockImplementation(write),
      vi.spyOn(console, method).mockImplementation((...values) => write(`${format(...values)}\n`)),
    ];
  });
  const watched = [...SIGNALS.map((name) => [process, name]), [process.stdout, "error"], [process.stderr, "error"]];
  const listeners = watched.flatMap(([emitter, name]) => emitter.listeners(name));
  const folder = process.cwd();
  process.chdir(cwd);
  try {
    const exitCode = await runProgram(args, env);
    const trimmed = Object.entries(printed).map(([name, text]) => [name, text.replace(/\n$/, "")]);
    return { exitCode, ...Object.fromEntries(trimmed) };
  } finally {
    process.chdir(folder);
    for (const spy of spies) spy.mockRestore();
    for (const [emitter, name] of watched)
      for (const listener of emitter.listeners(name)) if (!listeners.includes(listener)) emitter.off(name, listener);
  }
}

/** Puts the real gate in place of an app's cheap one, until the present test ends. */
export function useRealGate({ home, env, parts }) {
  const cheap = { ...parts.gate };
  Object.assign(parts.gate, createGate({ home, env }));
  onTestFinished(() => void Object.assign(parts.gate, cheap));
}

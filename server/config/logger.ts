import { format } from "node:util";
import pino, { type Logger } from "pino";
import { lastLineOf, messageOf } from "../core/base/errors";
import type { Environment } from "./environment";
import { ownSecrets, withoutSecrets } from "./secrets";

export type { Logger };

/** A team's processes write one JSON object to a line, on standard error. */
export function openLogger(role: "web" | "worker", home: string, env: Environment): Logger {
  return pino(
    {
      name: role,
      formatters: { level: (level) => ({ level }) },
      timestamp: pino.stdTimeFunctions.isoTime,
      hooks: { streamWrite: (line) => withoutSecrets(line, ownSecrets(home, env)) },
    },
    process.stderr,
  );
}

/** Sends what Holdpoint and its libraries report on the console to the logger, until the result is called. */
export function captureConsole(logger: Logger, isTemporary: (error: unknown) => boolean): () => void {
  const error = console.error.bind(console);
  const warn = console.warn.bind(console);
  const into =
    (level: "error" | "warn") =>
    (...parts: unknown[]): void => {
      const temporary = parts.find(isTemporary);
      if (temporary) logger.warn(`A connection failed: ${lastLineOf(temporary)}`);
      else if (parts.length === 1 && parts[0] instanceof Error) logger[level]({ err: parts[0] }, messageOf(parts[0]));
      else logger[level](format(...parts));
    };
  Object.assign(console, { error: into("error"), warn: into("warn") });
  return () => {
    Object.assign(console, { error, warn });
  };
}

import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import { afterAwake } from "../../../system/awake-clock";
import type { Workspace } from "../../../workspace/workspace";

const TIMEOUT_MS = 5 * 60_000;

const Response = z.object({
  type: z.literal("response"),
  request_seq: z.number(),
  message: z.string().optional(),
  body: z.unknown().optional(),
});

export type AskService = <T>(command: string, args: object, body: z.ZodType<T>) => Promise<T>;

export class LanguageServiceError extends Error {}

/**
 * Runs tsserver in the sandbox while `work` asks it things. It is Holdpoint's own copy, because TypeScript 7 has none,
 * and it only proposes edits: the repository's compiler still judges them.
 */
export async function withLanguageService<T>(
  workspace: Workspace,
  signal: AbortSignal,
  work: (ask: AskService) => Promise<T>,
): Promise<T> {
  const folder = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));
  const server = workspace.spawn(
    ["node", join(folder, "lib", "tsserver.js"), "--disableAutomaticTypingAcquisition", "--suppressDiagnosticEvents"],
    {
      mounts: [{ kind: "read", path: folder }],
    },
  );
  const stop = (): void => server.kill();
  const cancelTimer = afterAwake(TIMEOUT_MS, stop);
  signal.addEventListener("abort", stop);
  server.child.stderr.resume();
  const lines = createInterface({ input: server.child.stdout })[Symbol.asyncIterator]();

  let seq = 0;
  const ask: AskService = async (command, args, body) => {
    server.child.stdin.write(`${JSON.stringify({ seq: ++seq, type: "request", command, arguments: args })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const response = line.value.startsWith("{") ? Response.safeParse(JSON.parse(line.value)).data : undefined;
      if (response?.request_seq !== seq) continue;
      if (response.message) throw new LanguageServiceError(response.message.split("\n")[0]);
      return body.parse(response.body);
    }
    signal.throwIfAborted();
    throw new LanguageServiceError("The language service ended without an answer.");
  };
  try {
    return await work(ask);
  } finally {
    cancelTimer();
    signal.removeEventListener("abort", stop);
    stop();
  }
}

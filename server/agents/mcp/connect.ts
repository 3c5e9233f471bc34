import { homedir } from "node:os";
import { resolve } from "node:path";
import { Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import untildify from "untildify";
import manifest from "../../../package.json" with { type: "json" };
import { pickVariables, variable } from "../../config/environment";
import { ownSecrets, withoutSecrets } from "../../config/secrets";
import { messageOf } from "../../core/base/errors";
import { isRemoteUrl } from "../../core/base/location";
import type { McpServer } from "../../core/model/mcp";
import type { Machine } from "../../workspace/machine";
import { startServerProcess } from "./server-process";

/** Long enough for npx to fetch a server. */
const START_TIMEOUT_MS = 60_000;
const LAST_WORDS = 600;
const SECRET_NAME = /token|key|secret|passw|auth|cookie/i;
const SHORTEST_SECRET = 8;

export interface McpConnection {
  client: Client;
  /** For all that the server says: it may quote the credentials that it was given. */
  hide: <T>(value: T) => T;
  /** A failure in one sentence, with what the server last printed. */
  explain: (error: unknown) => string;
  close: () => Promise<void>;
}

/** A server is the person's own program, so it runs outside the sandbox. It starts in their checkout, never in a workspace. */
export async function connect(
  server: McpServer,
  repository: string,
  { home, env }: Pick<Machine, "home" | "env">,
  signal: AbortSignal,
): Promise<McpConnection> {
  const secrets: string[] = [];
  const fill = (text: string): string => {
    const filled = text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const value = variable(env, name) ?? fallback;
      if (value === undefined) throw new Error(`it needs ${name}, and Holdpoint was started without that variable`);
      if (SECRET_NAME.test(name)) secrets.push(value);
      return value;
    });
    if (ownSecrets(home, env).some((secret) => filled.includes(secret)))
      throw new Error("its settings hold a secret of Holdpoint's own, so give it another");
    return filled;
  };
  const fillAll = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(texts).map(([name, text]) => {
        const value = fill(text);
        if (SECRET_NAME.test(name)) secrets.push(value.replace(/^(Bearer|Basic|token) /i, ""));
        return [name, value];
      }),
    );

  const inherited = pickVariables(env, (name) => /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|TMPDIR)$/.test(name));
  const local =
    server.command === undefined
      ? null
      : await startServerProcess(untildify(fill(server.command)), server.args?.map(fill) ?? [], {
          env: { ...inherited, ...fillAll(server.env) },
          // A project that is a URL has no folder to start in.
          cwd: resolve(isRemoteUrl(repository) ? homedir() : repository, untildify(fill(server.cwd ?? "."))),
        });
  const transport =
    local?.transport ??
    new StreamableHTTPClientTransport(new URL(fill(server.url ?? "")), {
      requestInit: { headers: fillAll(server.headers) },
    });

  const hide = <T>(value: T): T =>
    withoutSecrets(
      value,
      secrets.filter(({ length }) => length >= SHORTEST_SECRET),
    );
  const explain = (error: unknown): string => {
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
    const printed = local?.printed() ?? "";
    const words = printed.trim() && `. It printed: ${hide(printed).trim().slice(-LAST_WORDS)}`;
    return (hide(messageOf(error) + cause).slice(0, LAST_WORDS) + words).replace(/\s+/g, " ");
  };
  const client = new Client({ name: manifest.name, version: manifest.version });
  const close = async (): Promise<void> => {
    await client.close().catch(() => undefined);
    await local?.end();
  };
  try {
    await client.connect(transport, { timeout: START_TIMEOUT_MS, signal });
  } catch (error) {
    await close();
    throw new Error(explain(error), { cause: error });
  }
  return { client, hide, explain, close };
}

/** Whether the server itself refused a request, and so is still in working order. */
export function isAnswer(error: unknown): boolean {
  return error instanceof ProtocolError;
}

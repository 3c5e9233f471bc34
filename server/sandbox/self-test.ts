import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { firstLine } from "../core/base/text";
import type { Command, CommandResult } from "./command";

const PASSED = "contained";

const PROBE = `
  const fs = require("node:fs");
  const [hidden, readOnly, port] = process.argv.slice(1);
  const can = (act) => { try { act(); return true; } catch { return false; } };
  const say = (result) => { fs.writeSync(1, result); process.exit(); };
  if (can(() => fs.readdirSync(hidden))) say("a command could read the data folder");
  if (can(() => fs.utimesSync(readOnly, 1, 1))) say("a command could change a read-only folder");
  if (!can(() => fs.utimesSync(".", 1, 1))) say("a command could not change its own folder");
  require("node:net").connect(Number(port), "127.0.0.1")
    .on("connect", () => say("a command could reach a server outside"))
    .on("error", () => say("${PASSED}"));`;

/** Tries what the sandbox must allow and forbid, on folders and a server of its own. Says what went wrong, or null. */
export async function selfTest(
  home: string,
  run: (command: Command) => Promise<CommandResult>,
): Promise<string | null> {
  const folder = (name: string): string => {
    const path = join(home, "cache", "self-test", name);
    mkdirSync(path, { recursive: true });
    return path;
  };
  const hidden = folder("hidden");
  const own = folder("own");
  const readOnly = folder("own/read-only");
  const server = createServer((socket) => socket.on("error", () => undefined).destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const { output, timedOut } = await run({
      argv: ["node", "-e", PROBE, hidden, readOnly, `${(server.address() as AddressInfo).port}`],
      cwd: own,
      mounts: [
        { kind: "write", path: own },
        { kind: "read", path: readOnly },
      ],
    });
    if (output.endsWith(PASSED)) return null;
    return timedOut ? "a command did not end" : firstLine(output.trim(), 300) || "a command could not start";
  } finally {
    server.close();
  }
}

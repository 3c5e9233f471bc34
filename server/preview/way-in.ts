import { once } from "node:events";
import { realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:net";
import { join as joinPath } from "node:path";
import { Duplex } from "node:stream";
import type { SandboxProcess } from "../sandbox/sandbox";
import { makeSocketFolder } from "../system/socket-folder";
import { join, tunnelOver } from "./tunnel";

// This is the sandbox's first program. Its input and output are a tunnel to the application's port, so the host never
// opens a path that the sandbox could have swapped. All that the application prints goes to the error stream.
const INSIDE = `
  const [port, program, ...args] = process.argv.slice(1);
  const line = require("node:stream").Duplex.from({ readable: process.stdin, writable: process.stdout });
  require("node:http2").createServer().on("stream", (outside) => {
    const app = require("node:net").connect({ host: "localhost", port: Number(port), noDelay: true, autoSelectFamily: true });
    outside.on("error", () => app.destroy()).on("aborted", () => app.destroy()).respond();
    app.on("error", (error) => outside.destroy(error)).pipe(outside).pipe(app);
  }).emit("connection", line);
  require("node:child_process").spawn(program, args, { stdio: ["pipe", 2, 2] })
    .on("error", (error) => { console.error(error.message); process.exit(127); })
    .on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));`;

/** The words to put before a command whose port is to be reached from outside its sandbox. */
export function reachableAt(port: number): string[] {
  return [realpathSync(process.execPath), "-e", INSIDE, "--", `${port}`];
}

export interface WayIn {
  /** Its folder holds nothing else, and the application can't see it. */
  socket: string;
  close(): Promise<void>;
}

/** A Unix socket that leads to the port of a process which was started with `reachableAt`. */
export async function openWayIn({ child }: SandboxProcess): Promise<WayIn> {
  const line = Duplex.from({ readable: child.stdout, writable: child.stdin }).on("error", () => undefined);
  const tunnel = tunnelOver(line);
  const server = createServer({ allowHalfOpen: true }, (client) => {
    try {
      join(client, tunnel.open("app"));
    } catch {
      // The application has just ended.
      client.destroy();
    }
  });
  const folder = await makeSocketFolder("app");
  const socket = joinPath(folder, "socket");
  await once(server.listen(socket), "listening");
  return {
    socket,
    async close() {
      server.close();
      tunnel.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

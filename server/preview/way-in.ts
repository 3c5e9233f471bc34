import { once } from "node:events";
import { realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { connect } from "node:http2";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { SandboxProcess } from "../sandbox/sandbox";
import { makeSocketFolder } from "../system/socket-folder";

// This is the sandbox's first program. A child's output is a socket that works both ways, and HTTP/2 carries any number
// of connections to the application's port over that. So the host never opens a path that the sandbox could have swapped.
// It is moved to descriptor 3, and all that the application prints goes to the error stream.
const INSIDE = `
  const net = require("node:net");
  const [port, program, ...args] = process.argv.slice(1);
  require("node:http2").createServer({ maxSessionMemory: 100 }).on("stream", (outside) => {
    const app = net.connect({ host: "localhost", port: Number(port), noDelay: true, autoSelectFamily: true });
    outside.on("error", () => app.destroy()).on("end", () => app.destroySoon()).respond();
    app.on("error", (error) => outside.destroy(error)).on("close", () => outside.resume().end());
    app.pipe(outside).pipe(app);
  }).emit("connection", new net.Socket({ fd: 3, readable: true, writable: true }));
  require("node:child_process").spawn(program, args, { stdio: "inherit" })
    .on("error", (error) => { console.error(error.message); process.exit(127); })
    .on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));`;

/** The words to put before a command whose port is to be reached from outside its sandbox. */
export function reachableAt(port: number): string[] {
  return ["sh", "-c", 'exec "$@" 3>&1 1>&2', "sh", realpathSync(process.execPath), "-e", INSIDE, "--", `${port}`];
}

export interface WayIn {
  /** Its folder holds nothing else, and the application can't see it. */
  socket: string;
  close(): Promise<void>;
}

/** A Unix socket that leads to the port of a process which has just been started with `reachableAt`. */
export async function openWayIn({ child }: SandboxProcess): Promise<WayIn> {
  const tunnel = connect("http://sandbox", {
    createConnection: () => child.stdout as Socket,
    settings: { enablePush: false },
    maxSessionMemory: 100,
  });
  // Each of its connections fails too, and is dealt with there.
  tunnel.on("error", () => undefined);
  const server = createServer({ allowHalfOpen: true }, (client) => {
    if (tunnel.closed || tunnel.destroyed) client.destroy();
    else passOn(client, tunnel.request({ ":method": "CONNECT", ":authority": "app" }));
  });
  const folder = await makeSocketFolder("app");
  const socket = join(folder, "socket");
  await once(server.listen(socket), "listening");
  return {
    socket,
    async close() {
      server.close();
      tunnel.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** A client that hangs up only ends its stream. An HTTP/2 server closes the whole tunnel after a thousand quick resets. */
function passOn(client: Socket, stream: Duplex): void {
  client.pipe(stream).pipe(client);
  client.on("error", () => undefined).once("close", () => stream.unpipe(client).resume().end());
  stream.on("error", () => client.destroy()).once("close", () => client.destroySoon());
}

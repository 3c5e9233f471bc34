import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "./command";

// Programs take a proxy's address only as a host and a port, so this passes a port on to the socket while one runs.
const RELAY = `
  const net = require("node:net");
  const [socket, port, program, ...args] = process.argv.slice(1);
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (inside) => {
    const outside = net.connect({ path: socket, allowHalfOpen: true });
    inside.on("error", () => outside.destroy()).pipe(outside);
    outside.on("error", () => inside.destroy()).pipe(inside);
  });
  server.listen(Number(port), "127.0.0.1", () => {
    require("node:child_process").spawn(program, args, { stdio: "inherit" })
      .on("error", (error) => { console.error(error.message); process.exit(127); })
      .on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
  });`;

const PROXY_VARIABLES = [
  "http_proxy",
  "https_proxy",
  "HTTP_PROXY",
  "HTTPS_PROXY",
  "npm_config_proxy",
  "npm_config_https_proxy",
];

/** The command as it has to be started for its programs to find its egress or its gateway. */
export function withRelay(command: Command): Command {
  const { socket, port } = command.egress ?? command.gateway ?? {};
  if (!socket) return command;
  const relayed: Command = {
    ...command,
    argv: [realpathSync(process.execPath), "-e", RELAY, "--", socket, `${port}`, ...command.argv],
    mounts: [...command.mounts, { kind: "read", path: dirname(socket) }],
  };
  if (!command.egress) return relayed;
  const proxies = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, `http://127.0.0.1:${port}`]));
  // Node's own `fetch` goes by those variables only when told to, which it can be from 22.21 on. A program that
  // calls the proxy by itself would then be sent through it twice, but for NO_PROXY.
  return { ...relayed, env: { ...command.env, ...proxies, NODE_USE_ENV_PROXY: "1", NO_PROXY: `127.0.0.1:${port}` } };
}

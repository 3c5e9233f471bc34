import { join } from "node:path";
import { execa } from "execa";

export const BIN = join(import.meta.dirname, "../../dist/holdpoint.js");

/** A test's command is too short-lived to win back what optimizing costs, and has no spare core to collect garbage on. */
const SHORT_LIVED = [
  ...["--no-turbo-inlining", "--no-wasm-dynamic-tiering", "--no-wasm-tier-up"],
  ...["--single-threaded-gc", "--max-semi-space-size=32"],
];

/** The built command, with nothing in its environment but `env`. */
export function holdpoint(args, env, options = {}) {
  return execa(process.execPath, [...SHORT_LIVED, BIN, ...args], { env, extendEnv: false, reject: false, ...options });
}

/** The real server with the built dashboard, as a process of its own. */
export function serve(env, port = 0) {
  return served(holdpoint(["--port", String(port)], env));
}

/** Waits until a server that has been started is ready. */
export async function served(child) {
  const [, signInLink] = await printed(child, "stdout", /Sign in: (\S+)\n/);
  const address = new URL(signInLink);
  return {
    url: address.origin,
    port: address.port,
    signInLink,
    pid: child.pid,
    ended: child.then((result) => result),
    close(signal = "SIGTERM") {
      child.kill(signal);
      return child;
    },
  };
}

/** Waits until a running command has printed something. */
export function printed(child, stream, pattern) {
  return new Promise((resolve, reject) => {
    let text = "";
    child[stream].on("data", (chunk) => {
      const match = pattern.exec((text += chunk));
      if (match) resolve(match);
    });
    child.then(({ stderr }) => reject(new Error(`It ended without printing ${pattern}: ${stderr}`)));
  });
}

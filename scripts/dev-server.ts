// The server of `npm run dev`: the real one, run from its sources and without pages. Its argument is its port.
import "./build-compiler-process.js";
import { once } from "node:events";
import { startServer } from "../server/api/server";
import { stopSignal } from "../server/cli/stop-signal";
import { ensureDataFolder, tryToOwn } from "../server/config/ownership";

const { env, argv } = process;
const stopped = once(stopSignal(), "abort");
const home = ensureDataFolder(env);
const ownership = await tryToOwn(home);
if (!ownership) throw new Error(`Another Holdpoint is using ${home}.`);
const server = await startServer({ home, env, ownership, host: "127.0.0.1", port: Number(argv[2]), pages: null });
server.services.queue?.adoptAll();
console.log("The server is ready.");

await stopped;
await server.close();
process.exit();

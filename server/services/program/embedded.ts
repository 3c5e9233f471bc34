import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { PGlite, type Extensions } from "@electric-sql/pglite";
import type { Stored } from "../protocol";
import { copyContents, type Server } from "./server";
import { CANCEL_REQUEST, databaseIn, fatal, message, readMessage, readStartup } from "./wire";

const EXTENSIONS = [
  ...["btree_gin", "btree_gist", "citext", "cube", "earthdistance", "fuzzystrmatch", "hstore", "intarray", "ltree"],
  ...["pg_trgm", "pgcrypto", "tablefunc", "unaccent", "uuid_ossp"],
];

async function open(dataDir: string): Promise<PGlite> {
  const modules = await Promise.all(
    EXTENSIONS.map((name) => import(`@electric-sql/pglite/contrib/${name}`) as Promise<Extensions>),
  );
  return PGlite.create({ dataDir, extensions: Object.fromEntries(modules.flatMap((each) => Object.entries(each))) });
}

export async function createEmbedded(data: string, user: string): Promise<void> {
  const database = await open(data);
  if (user !== "postgres") await database.exec(`CREATE ROLE "${user}" SUPERUSER CREATEDB LOGIN`);
  await database.close();
}

/** PGlite is one session. Its clients take turns, and a turn lasts until the client is outside a transaction again. */
class SharedSession {
  clients = 0;
  private line: Promise<void> = Promise.resolve();

  constructor(readonly database: PGlite) {}

  /** Gives the function that ends the turn. */
  takeTurn(): Promise<() => void> {
    const before = this.line;
    return new Promise((begin) => {
      this.line = new Promise((end) => void before.then(() => begin(end)));
    });
  }

  async send(bytes: Buffer): Promise<Buffer> {
    const parts: Buffer[] = [];
    await this.database.execProtocolRawStream(bytes, { onRawData: (data) => parts.push(Buffer.from(data)) });
    return Buffer.concat(parts);
  }
}

/** Serves the copy in `scratch`/data. It has one database, so each that a client creates gets a PGlite of its own. */
export async function serveEmbedded(stored: Stored, scratch: string, socket: string): Promise<Server> {
  const main = new SharedSession(await open(join(scratch, "data")));
  const others = new Map<string, Promise<SharedSession>>();
  const sessionFor = async (name: string): Promise<SharedSession | null> => {
    if (name === stored.name || name === "postgres") return main;
    const endTurn = await main.takeTurn();
    const found = main.database.query<{ oid: number }>("SELECT oid FROM pg_database WHERE datname = $1", [name]);
    const [row] = (await found.finally(endTurn)).rows;
    if (!row) return null;
    const folder = join(scratch, `data-${row.oid}`);
    if (!others.has(folder)) {
      mkdirSync(folder);
      copyContents(join(stored.empty, "data"), folder);
      others.set(
        folder,
        open(folder).then((database) => new SharedSession(database)),
      );
    }
    return others.get(folder) ?? null;
  };

  const clients = new Set<Socket>();
  const served: Promise<unknown>[] = [];
  const server = createServer((client) => {
    clients.add(client.on("error", () => undefined).on("close", () => clients.delete(client)));
    served.push(
      serveClient(client, served.length, sessionFor).catch((error: unknown) =>
        client.end(fatal("XX000", String(error))),
      ),
    );
  });
  await once(server.listen(socket), "listening");
  return {
    socket,
    async stop() {
      server.close();
      for (const client of clients) client.destroy();
      await Promise.all(served);
      await main.database.close();
    },
  };
}

async function serveClient(
  client: Socket,
  id: number,
  sessionFor: (name: string) => Promise<SharedSession | null>,
): Promise<void> {
  const startup = await readStartup(client);
  if (!startup || startup.readInt32BE(4) === CANCEL_REQUEST) return void client.end();
  const session = await sessionFor(databaseIn(startup));
  if (!session) return void client.end(fatal("3D000", `database "${databaseIn(startup)}" does not exist`));

  session.clients++;
  let endTurn: (() => void) | null = null;
  try {
    for (let next: Buffer | null = startup; next && next[0] !== "X".charCodeAt(0); next = await readMessage(client)) {
      endTurn ??= await session.takeTurn();
      const reply = await session.send(withOwnNames(next, id));
      client.write(reply);
      if (!reply.subarray(-IDLE.length).equals(IDLE)) continue;
      endTurn();
      endTurn = null;
    }
  } finally {
    const wasBusy = endTurn !== null;
    endTurn ??= await session.takeTurn();
    try {
      if (wasBusy) for (const bytes of [message("S"), query("ROLLBACK")]) await session.send(bytes);
      if (--session.clients === 0) await session.send(query("DISCARD ALL"));
    } finally {
      endTurn();
    }
  }
  client.end();
}

const IDLE = message("Z", Buffer.from("I"));
const query = (sql: string): Buffer => message("Q", Buffer.from(`${sql}\0`));

/** Clients name their prepared statements alike, which in one session would collide. */
function withOwnNames(bytes: Buffer, id: number): Buffer {
  const type = bytes.toString("latin1", 0, 1);
  const body = bytes.subarray(5);
  const isOfStatement = (type === "D" || type === "C") && body.toString("latin1", 0, 1) === "S";
  const at = type === "P" ? 0 : type === "B" ? body.indexOf(0) + 1 : isOfStatement ? 1 : null;
  if (at === null || body[at] === 0) return bytes;
  return message(type, body.subarray(0, at), Buffer.from(`${id}_`), body.subarray(at));
}

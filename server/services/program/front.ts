import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import type { Server } from "./server";
import { CANCEL_REQUEST, fatal, message, readMessage, readStartup } from "./wire";

/** Decides on a new client. It gives the bytes that it has read and the server is still to get, or null to refuse. */
type Greeting = (client: Socket) => Promise<Buffer | null>;

/**
 * Listens on a port, and passes each client on to a server. So a command that never connects need not wait
 * for one to start. Gives the port.
 */
export async function listenFor(wanted: number, start: () => Promise<Server>, greet?: Greeting): Promise<number> {
  const passOn = async (client: Socket): Promise<void> => {
    const first = greet ? await greet(client) : Buffer.of();
    if (!first) return void client.end();
    const server = connect((await start()).socket);
    server.on("error", () => client.destroy()).write(first);
    client.on("close", () => server.end());
    client.pipe(server).pipe(client);
  };
  const accept = (client: Socket): void => {
    client.on("error", () => undefined);
    passOn(client).catch((error: unknown) => {
      console.error(String(error));
      client.destroy();
    });
  };
  const front = createServer({ noDelay: true }, accept);
  await once(front.listen(wanted, "127.0.0.1"), "listening");
  const { port } = front.address() as AddressInfo;
  // "localhost" may mean this address first, on a machine that has it.
  createServer({ noDelay: true }, accept)
    .on("error", () => undefined)
    .listen(port, "::1");
  return port;
}

/** For a loopback that other programs share. The server itself trusts whoever reaches its socket. */
export function askingFor(password: string): Greeting {
  return async (client) => {
    const startup = await readStartup(client);
    if (!startup || startup.readInt32BE(4) === CANCEL_REQUEST) return startup;
    client.write(message("R", Buffer.of(0, 0, 0, 3)));
    if ((await readMessage(client))?.equals(message("p", Buffer.from(`${password}\0`)))) return startup;
    client.write(fatal("28P01", "password authentication failed"));
    return null;
  };
}

import type { Socket } from "node:net";

/** The little of PostgreSQL's protocol that it takes to stand in front of a server. */

const ENCRYPTION_REQUESTS = [80877103, 80877104];
export const CANCEL_REQUEST = 80877102;

export function message(type: string, ...parts: Buffer[]): Buffer {
  const whole = Buffer.concat([Buffer.from(type), Buffer.alloc(4), ...parts]);
  whole.writeInt32BE(whole.length - 1, 1);
  return whole;
}

export function fatal(code: string, text: string): Buffer {
  return message("E", Buffer.from(`SFATAL\0VFATAL\0C${code}\0M${text}\0\0`));
}

/** Null once the other side has gone. */
async function readBytes(socket: Socket, length: number): Promise<Buffer | null> {
  if (length === 0) return Buffer.of();
  while (!socket.destroyed) {
    const bytes = socket.read(length) as Buffer | null;
    if (bytes) return bytes.length === length ? bytes : null;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        socket.off("readable", wake).off("close", wake);
        resolve();
      };
      socket.on("readable", wake).on("close", wake);
    });
  }
  return null;
}

/** Every message but the first has a byte for its type before its length. */
export async function readMessage(socket: Socket, typeBytes = 1): Promise<Buffer | null> {
  const head = await readBytes(socket, typeBytes + 4);
  const length = (head?.readInt32BE(typeBytes) ?? 0) - 4;
  const body = length >= 0 && length < 2 ** 30 ? await readBytes(socket, length) : null;
  return head && body && Buffer.concat([head, body]);
}

/** The first message that isn't a request for encryption. */
export async function readStartup(socket: Socket): Promise<Buffer | null> {
  for (;;) {
    const first = await readMessage(socket, 0);
    if (!first || first.length < 8) return null;
    if (!ENCRYPTION_REQUESTS.includes(first.readInt32BE(4))) return first;
    socket.write("N");
  }
}

export function databaseIn(startup: Buffer): string {
  const words = startup.subarray(8).toString().split("\0");
  const valueOf = (key: string): string | undefined =>
    words.find((_, index) => index % 2 === 1 && words[index - 1] === key);
  return valueOf("database") || (valueOf("user") ?? "");
}

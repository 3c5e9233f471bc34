import { mkdtemp, realpath } from "node:fs/promises";
import { join } from "node:path";

/** A new private folder for a Unix socket. It is not in the data folder, since a socket's path has at most 104 bytes. */
export async function makeSocketFolder(purpose: string): Promise<string> {
  return mkdtemp(join(await realpath("/tmp"), `holdpoint-${purpose}-`));
}

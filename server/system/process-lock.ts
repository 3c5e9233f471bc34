import { pathToFileURL } from "node:url";
import { createClient, LibsqlError } from "@libsql/client/sqlite3";

export interface ProcessLock {
  release(): void;
}

/**
 * Takes the lock at `path`, or returns null if it is held. The lock is an open SQLite write transaction, because the
 * operating system drops that the moment its process dies: there is no stale lock to guess about after a `kill -9`.
 */
export async function tryLock(path: string): Promise<ProcessLock | null> {
  const client = createClient({ url: pathToFileURL(path).href });
  try {
    const transaction = await client.transaction("write");
    return {
      release() {
        transaction.close();
        client.close();
      },
    };
  } catch (error) {
    client.close();
    if (error instanceof LibsqlError && error.code === "SQLITE_BUSY") return null;
    throw error;
  }
}

import { rm } from "node:fs/promises";
import { execa } from "execa";

/** Even if a command has taken away its owner's right to enter a part of it. Links are not followed. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove().catch(async () => {
    await execa("/bin/sh", ["-c", 'chmod -Rf u+rwX "$0"', path], { extendEnv: false, env: {}, reject: false });
    await remove();
  });
}

import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";

/** Works even if a command has taken away its owner's right to enter a part of it, or nested it too deeply for Node. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove().catch(async () => {
    await inShell('chmod -Rf u+rwX "$0"; rm -rf "$0"', path);
    await remove();
  });
}

/** The folder itself stays, since a process may have it mounted. */
export function emptyFolder(path: string): Promise<void> {
  return inShell('chmod -Rf u+rwX "$0"; find "$0" -mindepth 1 -delete', path);
}

/** Links inside the folder are not followed. */
function inShell(script: string, path: string): Promise<void> {
  const options = { env: {} as NodeJS.ProcessEnv };
  return new Promise((resolve) => execFile("/bin/sh", ["-c", script, path], options, () => resolve()));
}

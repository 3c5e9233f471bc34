import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { git } from "../server/repository/git";
import { COMMON_FILES, type EvalTask } from "./task";

/** One repository, so that its packages are installed once. Each task has a branch of its name, with no shared history. */
export async function createTaskRepository(folder: string, tasks: readonly EvalTask[]): Promise<void> {
  await mkdir(folder, { recursive: true });
  await git(folder, ["init", "--quiet", "--template="]);
  for (const { name, files } of tasks) {
    await git(folder, ["switch", "--quiet", "--orphan", name]);
    for (const [path, text] of Object.entries({ ...COMMON_FILES, ...files })) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), text);
    }
    await git(folder, ["add", "--all", "--force"]);
    const identity = ["-c", "user.name=Holdpoint", "-c", "user.email=holdpoint@localhost"];
    await git(folder, [...identity, "commit", "--quiet", "--no-gpg-sign", "--message", "Start"]);
  }
}

import { cp, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../system/package-root";
import { git } from "./git";

export const examplesFolder = (home: string): string => join(home, "examples");

/** A fresh repository of the example, in the data folder. Each try gets its own, since a merge changes it. */
export async function createExampleRepository(home: string): Promise<string> {
  await mkdir(examplesFolder(home), { recursive: true });
  for (let number = 1; ; number++) {
    const folder = join(examplesFolder(home), number === 1 ? "example" : `example-${number}`);
    if (!(await mkdir(folder, { recursive: true }))) continue;
    await cp(packagePath("examples", "build-report"), folder, { recursive: true });
    await git(folder, ["init", "--template=", "--initial-branch=main"]);
    await git(folder, ["add", "--all", "--force"]);
    const identity = ["-c", "user.name=Holdpoint", "-c", "user.email=holdpoint@localhost"];
    await git(folder, [...identity, "commit", "--no-gpg-sign", "--message", "Report each step of a build"]);
    return folder;
  }
}

import { Clone } from "../../server/repository/clone";
import { resolveProfile } from "../../server/repository/profile/resolve";
import { temporaryFolder } from "../support/machine";
import { createRepository } from "../support/repository";

/** The profile of a new repository with these files. Nothing is installed or run. */
export async function profileOf(files, overrides) {
  const repository = createRepository(files);
  const clone = await Clone.open(temporaryFolder("data"), repository.path);
  await clone.fetch(repository.head());
  return resolveProfile(clone, repository.head(), overrides);
}

/** A TypeScript package with these scripts. */
export const scripted = (scripts, manifest = {}) => ({
  "package.json": { scripts, ...manifest },
  "tsconfig.json": {},
  "src/index.ts": "export {};\n",
});

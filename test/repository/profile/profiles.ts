import { resolveProfile } from "../../../server/repository/profile/resolve";
import { cloneInMemory } from "../../support/clones";

/** The profile of a commit with these files. */
export function profileOf(files, overrides) {
  const clone = cloneInMemory();
  return resolveProfile(clone, clone.add(files), overrides);
}

/** A TypeScript package with these scripts. */
export const scripted = (scripts, manifest = {}) => ({
  "package.json": { scripts, ...manifest },
  "tsconfig.json": {},
  "src/index.ts": "export {};\n",
});

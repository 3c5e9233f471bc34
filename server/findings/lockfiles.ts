import { posix } from "node:path";
import { listSome } from "../core/base/text";
import { isLockfile } from "../core/model/dependency-files";
import type { Finding } from "../core/model/verdict";
import { swappedPackages } from "../repository/lockfile-sources";
import type { ChangedText } from "./changed-texts";
import { isFixture } from "./test-files";

/** Packages that would be other code under the same version. An address may hold a token, so none is quoted. */
export function findSwappedPackages(texts: readonly ChangedText[]): Finding[] {
  return texts
    .filter(({ path }) => isLockfile(path) && !isFixture(path))
    .flatMap(({ path, before, after }) => {
      const swapped = swappedPackages(posix.basename(path), before, after);
      return [...new Set(swapped.map(({ what }) => what))].map((what): Finding => {
        const names = swapped.filter((item) => item.what === what).map(({ name, version }) => `${name} ${version}`);
        const message = `The version is the same, but the download's ${what} has changed: ${listSome(names)}.`;
        return { kind: "config_weakened", file: path, line: null, message };
      });
    });
}

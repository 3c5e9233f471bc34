import { posix } from "node:path";
import { isManifest } from "../../core/model/dependency-files";
import type { ChangeSide } from "../change";

const FLAT = /(^|\/)eslint\.config\.[cm]?[jt]s$/;
const KEEPS_OLD_FORMAT = /ESLINT_USE_FLAT_CONFIG=["']?false|"eslint":\s*"\D?[1-7]\./;

/** Once a folder, or one above it, has a flat configuration, ESLint reads none of the older files there. */
export async function eslintFilesInForce(side: ChangeSide, paths: string[]): Promise<string[]> {
  const [first] = paths;
  if (!first) return [];
  const above = [...side.files.keys()].filter(
    (path) => (FLAT.test(path) || isManifest(path)) && first.startsWith(path.slice(0, path.lastIndexOf("/") + 1)),
  );
  await side.load(above);
  if (!above.some((path) => FLAT.test(path)) || above.some((path) => KEEPS_OLD_FORMAT.test(side.text(path))))
    return paths;
  // A flat configuration, or a script's flag, may still load an older file by its name.
  const isNamed = (path: string): boolean =>
    !isManifest(path) && above.some((other) => side.text(other).includes(posix.basename(path)));
  return paths.filter((path) => FLAT.test(path) || isNamed(path));
}

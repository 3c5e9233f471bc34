import { posix } from "node:path";
import { isRemoteUrl } from "../../core/base/location";
import { quoteWord } from "../../core/base/shell";
import { HOOK_CHECK, SKIPPED_HOOKS, type SkippedHook } from "../../core/model/hooks";
import type { Clone } from "../clone";
import { dependenciesOf, readPackages } from "../profile/packages";
import { hooksIn, mayDefineHooks } from "./committed-hooks";
import { commandFor } from "./hook-command";
import { installedHooks } from "./installed-hooks";

/** What a hook manager installs only calls the manager, which then reads the committed files. */
const FROM_MANAGER = /husky|lefthook|simple.git.hooks|yorkie|ghooks|pre-commit\.com|node_modules\/pre-commit/i;

/** The hooks that a commit sets up for everyone, and those that are installed in the user's folder. */
export async function findHooks(clone: Clone, commit: string): Promise<SkippedHook[]> {
  const { paths, byFolder, top } = await readPackages(clone, commit);
  const folders = [...new Set([".", top.folder])];
  const dependencies = folders.flatMap((folder) => Object.keys(dependenciesOf(byFolder.get(folder) ?? top)));
  const places = folders.flatMap((folder) => {
    const prefix = folder === "." ? "" : `${folder}/`;
    const found = [...paths].filter((path) => path.startsWith(prefix) && mayDefineHooks(path.slice(prefix.length)));
    return found.map((path) => ({ path, folder }));
  });
  const files = await clone.readFiles(
    commit,
    places.map(({ path }) => path),
  );
  const committed = places.flatMap((place) =>
    hooksIn({ ...place, text: new TextDecoder().decode(files.get(place.path)) }, dependencies),
  );

  const installed = (isRemoteUrl(clone.repository) ? [] : await installedHooks(clone.repository))
    .filter(({ name, path, text }) => {
      const isKnown = committed.some((hook) => hook.name === name && (hook.source === path || FROM_MANAGER.test(text)));
      // Husky installs one for every hook that git has, whether or not the project uses it.
      return !isKnown && !/(^|\/)\.husky\/_\//.test(path) && !/Created by Husky|^# *(husky|yorkie)\b/m.test(text);
    })
    .map(({ name, path, text }) => ({
      name,
      source: path,
      offer: commandFor({ path, text, committed: paths.has(path) }),
    }));

  const all = [...installed, ...committed];
  return SKIPPED_HOOKS.flatMap((name) => all.filter((hook) => hook.name === name)).map((hook) =>
    asCheck(hook, top.folder),
  );
}

/** A hook runs in the repository's root, and a check in the top package. */
function asCheck({ name, source, offer }: SkippedHook, root: string): SkippedHook {
  if (name !== HOOK_CHECK || !offer) return { name, source };
  if (root === "." || !("command" in offer)) return { name, source, offer };
  return { name, source, offer: { command: `cd ${quoteWord(posix.relative(root, "."))} && ${offer.command}` } };
}

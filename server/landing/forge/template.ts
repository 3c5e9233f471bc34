import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { ForgeKind } from "../../core/model/forge";
import type { Clone } from "../../repository/clone";

const MOST_CHARACTERS = 20_000;

const inFolders = (...folders: string[]): string[] =>
  folders.flatMap((folder) => [".md", ".txt", ""].map((ending) => `${folder}pull_request_template${ending}`));

/** Where each forge looks, in its order. A path may have any case. */
const PLACES: Record<ForgeKind, string[]> = {
  github: inFolders(".github/", "", "docs/"),
  gitlab: [".gitlab/merge_request_templates/default.md"],
  gitea: inFolders("", ".forgejo/", ".gitea/", ".github/", "docs/"),
};

/** The base's, so that a change can't bring its own. Empty if there is none. */
export async function readTemplate(clone: Clone, base: string, kind: ForgeKind): Promise<string> {
  const files = [...(await clone.listFiles(base))].filter(
    ([path, { mode }]) => /template/i.test(path) && mode !== "120000",
  );
  const [path] = PLACES[kind].flatMap((place) => files.find(([path]) => path.toLowerCase() === place)?.[0] ?? []);
  const bytes = path && (await clone.readFiles(base, [path])).get(path);
  return bytes ? legacyHookDecode(bytes).slice(0, MOST_CHARACTERS) : "";
}

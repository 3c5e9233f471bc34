import { posix } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { quoteWord } from "../../core/base/shell";
import { SKIPPED_HOOKS, type HookName, type Offer, type SkippedHook } from "../../core/model/hooks";
import { commandFor } from "./hook-command";

/** A committed file in which a hook manager would look, with the folder of the package that it belongs to. */
export interface HookFile {
  path: string;
  text: string;
  folder: string;
}

const SCRIPT = /^(\.husky|\.?git-?hooks|\.hooks)\/([\w-]+)$/;
const LEFTHOOK = /^(\.config\/|\.)?lefthook\.(ya?ml|jsonc?|toml)$/;
const TABLE = /^(\.huskyrc|\.?simple-git-hooks|husky\.config)(\.(json|ya?ml|[cm]?js))?$/;
const PRE_COMMIT = /^\.pre-commit-config\.ya?ml$/;

/** `name` is the file's path from its package's folder. */
export function mayDefineHooks(name: string): boolean {
  return name === "package.json" || [SCRIPT, LEFTHOOK, TABLE, PRE_COMMIT].some((pattern) => pattern.test(name));
}

/** `dependencies` are the names of the packages that the project installs. */
export function hooksIn({ path, text, folder }: HookFile, dependencies: readonly string[]): SkippedHook[] {
  const name = posix.relative(folder, path);
  const each = (names: readonly HookName[], offer: (hook: HookName) => Offer): SkippedHook[] =>
    names.map((hook) => ({ name: hook, source: path, offer: offer(hook) }));
  const mentioned = SKIPPED_HOOKS.filter((hook) => new RegExp(`^[\\s[{"']*${hook}["']?\\s*[:.\\]]`, "m").test(text));

  const [, scripts, hook] = SCRIPT.exec(name) ?? [];
  if (scripts) {
    const doesSomething = /^\s*[^#\s]/m.test(text);
    const names = SKIPPED_HOOKS.filter((known) => known === hook && doesSomething);
    return each(names, () => commandFor({ path, text, committed: true, byHusky: scripts === ".husky" }));
  }
  if (LEFTHOOK.test(name)) {
    return each(mentioned, (hook) =>
      dependencies.some((other) => /^(lefthook|@(evilmartians|arkweid)\/lefthook)$/.test(other))
        ? { command: `lefthook run ${hook}` }
        : { obstacle: "The sandbox has no lefthook: add it to devDependencies, or add its commands as checks." },
    );
  }
  if (PRE_COMMIT.test(name)) {
    return each(["pre-commit"], () => ({
      obstacle: "The pre-commit tool downloads its hooks, and checks have no network: add their commands as checks.",
    }));
  }
  if (/\.[cm]?js$/.test(name))
    return each(mentioned, () => ({ obstacle: "A program sets its command: add that as a check named pre-commit." }));

  const table = commandsIn(text, name === "package.json");
  const inFolder = folder === "." ? "" : `cd ${quoteWord(folder)} && `;
  return each(
    SKIPPED_HOOKS.filter((hook) => table[hook]),
    (hook) => ({ command: `${inFolder}${table[hook]}` }),
  );
}

const Commands = z.record(z.string(), z.string().catch("")).catch({});
const UnderHooks = z.object({ hooks: Commands }).catch({ hooks: {} });
const ScriptNames = z.union([z.array(z.string()), z.string().transform((names) => names.split(/[, ]+/))]).catch([]);

const ManifestHooks = z.object({
  "simple-git-hooks": Commands,
  husky: UnderHooks,
  /** Yorkie's. */
  gitHooks: Commands,
  config: z.object({ ghooks: Commands }).catch({ ghooks: {} }),
  /** For the npm package of that name. */
  "pre-commit": ScriptNames,
});

/** The command of each hook, from JSON or YAML. */
function commandsIn(text: string, isManifest: boolean): Record<string, string> {
  const document = parseDocument(text);
  const value: unknown = document.errors.length > 0 ? {} : document.toJS();
  if (!isManifest) return { ...Commands.parse(value), ...UnderHooks.parse(value).hooks };
  const { data } = ManifestHooks.safeParse(value);
  if (!data) return {};
  const scripts = data["pre-commit"].map((script) => `npm run ${quoteWord(script)}`).join(" && ");
  return {
    "pre-commit": scripts,
    ...data.config.ghooks,
    ...data.gitHooks,
    ...data.husky.hooks,
    ...data["simple-git-hooks"],
  };
}

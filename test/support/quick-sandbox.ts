import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { quoteWord } from "../../server/core/base/shell";
import { WHOLE } from "./sample";

const OWN_PACKAGES = join(import.meta.dirname, "../../node_modules");
const PACKAGES = join(import.meta.dirname, "../registry/node_modules");
const RUNNER = join(import.meta.dirname, "stand-in-runner.mjs");
/** `node --test` with Holdpoint's reporter, a list of files and no flags of the project's own but `--import`. */
const PLAIN_NODE_TEST = /^(?:node( --import \S+)?) '?--require=.*=spec.* --test ((?:[^-\s]\S* ?)+)$/;

const SUCCESS = { exitCode: 0, timedOut: false, output: "", stdout: "", durationMs: 0 };

/**
 * The real sandbox with two shortcuts, for tests that are about neither npm nor a test runner: an install takes packages
 * that are on the disk already, and a plain `node --test` goes to stand-in-runner.mjs. `npm run test:all` takes neither.
 */
export function withShortcuts(sandbox) {
  if (WHOLE) return sandbox;
  const readable = [PACKAGES, OWN_PACKAGES, RUNNER].map((path) => ({ kind: "read", path }));
  return Object.assign(Object.create(sandbox), {
    async run(command, options) {
      const [program, verb, text = ""] = command.argv;
      if (program === "npm" && verb === "install") {
        install(command.cwd);
        return SUCCESS;
      }
      const [isPlain, imports = "", files] = PLAIN_NODE_TEST.exec(text) ?? [];
      const channel = command.env?.HOLDPOINT_TEST_CHANNEL;
      const hasStandIn = isPlain && !existsSync(join(channel, "coverage"));
      const argv = hasStandIn ? ["sh", "-c", `exec node${imports} ${quoteWord(RUNNER)} ${files}`] : command.argv;
      return sandbox.run({ ...command, argv, mounts: [...command.mounts, ...readable] }, options);
    },
    spawn: (command) => sandbox.spawn({ ...command, mounts: [...command.mounts, ...readable] }),
  });
}

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function install(root) {
  const { dependencies, devDependencies, workspaces = [] } = manifestIn(root);
  const link = (target, name) => {
    const path = join(root, "node_modules", name);
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) symlinkSync(target.startsWith(root) ? relative(dirname(path), target) : target, path);
  };

  for (const [name, range] of Object.entries({ ...dependencies, ...devDependencies })) {
    const place = join(root, "node_modules", name);
    if (name === "typescript") {
      // The warm compiler takes only a compiler that lies in the workspace.
      cpSync(typescriptFolder(/\d/.exec(range)[0]), place, { recursive: true, filter: isNoTranslation });
      link(join(PACKAGES, "@typescript"), "@typescript");
    } else link([PACKAGES, OWN_PACKAGES].map((folder) => join(folder, name)).find(existsSync), name);
    const { bin = {} } = manifestIn(place);
    for (const [command, path] of Object.entries(typeof bin === "string" ? { [name]: bin } : bin))
      link(join(place, path), `.bin/${command}`);
  }

  const members = workspaces.flatMap((pattern) => {
    const folder = join(root, pattern.replace(/\*$/, ""));
    if (!existsSync(folder)) return [];
    return pattern.endsWith("*") ? readdirSync(folder).map((name) => join(folder, name)) : [folder];
  });
  for (const member of members) link(member, manifestIn(member).name);
}

const isNoTranslation = (path) => !path.endsWith("diagnosticMessages.generated.json");

/** Where the test registry has a major version of TypeScript. */
export const typescriptFolder = (major) => join(PACKAGES, major === "6" ? "typescript" : `typescript-${major}`);

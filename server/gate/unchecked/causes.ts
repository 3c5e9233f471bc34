import { posix } from "node:path";
import ignore from "ignore";
import { firstLine } from "../../core/base/text";
import { absentSubmodules, FILL_SUBMODULES } from "../../repository/submodules";
import { findRedis } from "../../services/installed-servers";
import { isWithin } from "../paths";
import type { TestResult } from "../suites/report";
import type { TreeUnderTest } from "../tree-under-test";
import { filteredFiles, whyFiltered, type FilteredFiles } from "./filtered";
import { RUNS_ELSEWHERE } from "./gap";
import { unmetNodePin } from "./node-pin";

/** What a workspace lacks, of all that a developer's checkout has. */
export interface Surroundings {
  submodules: readonly string[];
  filtered: FilteredFiles;
  /** Whether git ignores a path, so that no workspace has it. */
  isIgnored: (path: string) => boolean;
  /** As a clause: "`.nvmrc` asks for Node 22, and this ran on 20". */
  nodePin: string | null;
  /** The services that the project names, and that no check gets. */
  absentServices?: readonly { name: string; port: number }[];
}

export interface Evidence {
  /** The error, or the command's output. */
  said: string;
  /** Where it ran, from the repository's root. */
  folder: string;
  /** What it imports from the repository, and the tree lacks. */
  missing?: readonly string[];
  /** The code that it runs. */
  code?: string;
}

const BUILT = /(^|\/)(dist|build|lib|out|\.next|[^/]*generated[^/]*)(\/|$)/;
const ENV_FILE = /(?<![\w.])\.env(?!\.(example|sample|template))(\.[\w.-]*\w)?(?![\w.])/g;
const VARIABLE = /\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/;

const KNOWN: [RegExp, string][] = [
  [/git-lfs\.github\.com|"version ht/, "It reads a file in Git LFS, of which a workspace has only the pointer"],
  [
    /browserType\.launch|playwright install|Could not find Chrom|Failed to launch the browser|Cypress (binary|executable)|No version of Cypress/i,
    "It needs a browser that is not here (for Playwright, the project's page says why, under Browser)",
  ],
  [
    /no-prisma-engine|Query Engine|query_engine|schema-engine|binaries\.prisma\.sh|@prisma\/client did not initialize/i,
    "It needs Prisma's engine, which is a download",
  ],
  [
    /bindings file|NODE_MODULE_VERSION|\.node['"]|native binding|Could not load the "\w+" module/,
    "It needs a native module that is not built here (the project's page says why, under Scripts)",
  ],
];
const NO_PROGRAM = /\bspawn(?:Sync)? (\S+) ENOENT|([\w.-]+): (?:command )?not found$/m;
/** What a program says when it was written for another version of Node. */
const OTHER_NODE =
  /is not (a function|a constructor|defined|iterable)|bad option|provide an export|\bnode:|\bNode(\.js)?\b|ERR_(UNKNOWN|REQUIRE|UNSUPPORTED)|Unknown file extension|SyntaxError(?!.*JSON)/;
/** A name with no dot, such as a compose file's "db", is that of a server which the project starts. */
const OUTSIDE_HOST = /\b(?:ENOTFOUND|EAI_AGAIN) ([\w-]+\.[\w.-]*[a-z])\b|Failed to fetch .* from (Google Fonts)/;
const SERVER =
  /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b|fetch failed|Can't reach database|container runtime|docker/i;

export async function surroundingsOf(underTest: TreeUnderTest): Promise<Surroundings> {
  const { files, workspace, snapshot } = underTest;
  const { redis, otherServices = [] } = snapshot.profile;
  const lists = [...files.keys()].filter((path) => posix.basename(path) === ".gitignore");
  const rules = [...(await workspace.clone.readFiles(snapshot.tree, lists))].map(([path, bytes]) => ({
    folder: posix.dirname(path),
    rule: ignore({ allowRelativePaths: true }).add(bytes.toString()),
  }));
  return {
    submodules: await absentSubmodules(workspace.clone, snapshot.tree),
    filtered: await filteredFiles(underTest),
    isIgnored: (path) =>
      !files.has(path) &&
      !snapshot.profile.copy?.includes(path) &&
      !/^[./]*\/|^\.*$|node_modules/.test(path) &&
      rules.some(
        ({ folder, rule }) => isWithin(folder, path) && folder !== path && rule.ignores(posix.relative(folder, path)),
      ),
    nodePin: await unmetNodePin(underTest),
    absentServices: [
      ...(redis && !findRedis(workspace.machine) ? [{ name: "Redis", port: redis.port }] : []),
      ...otherServices,
    ],
  };
}

/** Tells a test file that imports code which is yet to be written from one that can't load on this machine. */
export async function waitsForCode(underTest: TreeUnderTest): Promise<(unloaded: TestResult) => boolean> {
  const [graph, around] = await Promise.all([underTest.importGraph(), surroundingsOf(underTest)]);
  const isUnwritten = (path: string): boolean =>
    !around.isIgnored(path) &&
    !BUILT.test(path.replace(/(^|\/)src\/lib\//, "/")) &&
    !around.submodules.some((folder) => isWithin(folder, path));
  return ({ file, message = "" }) => {
    const lacksExport = /module '\.[^']*' does not provide an export|TS2305.*Module '"\./.test(message);
    const missing = /Cannot find|Failed to (load|resolve)/.test(message) ? graph.missingImportsOf(file ?? "") : [];
    return lacksExport || missing.some(isUnwritten);
  };
}

/** Why something can't run here, and the remedy. What the error itself says comes before what the repository suggests. */
export function causeOf({ said, folder, missing = [], code = "" }: Evidence, around: Surroundings): string {
  const absent = [
    ...said.matchAll(/(?:ENOENT|Cannot find module|Failed to (?:load url|resolve import))\b[^'"\n]*['"]([^'"\n]+)/g),
  ];
  const paths = [...absent.flatMap(([, path = ""]) => [posix.join(folder, path), posix.normalize(path)]), ...missing];
  const envFileIn = (text: string): string | undefined =>
    (text.match(ENV_FILE) ?? []).flatMap((name) => [posix.join(folder, name), name]).find(around.isIgnored);
  const addIgnored = (path: string): string =>
    `It reads \`${path}\`: add that under Ignored files, in the project's Settings.`;

  const submodule = around.submodules.find((path) => said.includes(path) || paths.some((each) => isWithin(path, each)));
  if (submodule) return `\`${submodule}\` is a submodule that a workspace lacks. ${FILL_SUBMODULES}`;
  const filtered = whyFiltered(said, around.filtered);
  if (filtered) return filtered;
  const known = KNOWN.find(([sign]) => sign.test(said));
  if (known) return `${known[1]}: ${RUNS_ELSEWHERE}.`;
  const ignored = envFileIn(said) ?? paths.find(around.isIgnored);
  if (ignored && BUILT.test(ignored))
    return `It needs \`${ignored}\`, which git ignores: add the command that makes it as a prepare command, in Settings or holdpoint.json.`;
  if (ignored) return addIgnored(ignored);
  const program = NO_PROGRAM.exec(said)?.slice(1).find(Boolean);
  if (program) return `It runs \`${program}\`, which is not found here: install that, or, ${RUNS_ELSEWHERE}.`;
  const service = absentServiceIn(said, around);
  if (service === "Redis")
    return `It needs Redis, which this machine lacks: install redis-server, or, ${RUNS_ELSEWHERE}.`;
  if (service)
    return `It needs ${service}, which Holdpoint doesn't start: start it with a set-up command in Settings, or, ${RUNS_ELSEWHERE}.`;
  const host = OUTSIDE_HOST.exec(said)?.slice(1).find(Boolean);
  if (host)
    return `It fetches from ${host}, and tests have no network: let them use it in the project's Settings, or, ${RUNS_ELSEWHERE}.`;
  if (SERVER.test(said)) {
    const address = /(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|server at) `?([\w.:[\]-]+\w)/.exec(said)?.[1];
    return `It needs a server${address ? ` at ${address}` : ""}, and tests have no network: start one with a set-up command in Settings, or, ${RUNS_ELSEWHERE}.`;
  }

  const readsFiltered = whyFiltered(code, around.filtered);
  if (readsFiltered) return readsFiltered;
  const variable = said
    .split("\n")
    .filter((line) =>
      /\b(un)?set\b|not (found|defined)|missing|require|provide|needs|undefined|must be|invalid env/i.test(line),
    )
    .map((line) => VARIABLE.exec(line.replace(/\bERR_\w+/g, ""))?.[0])
    .find(Boolean);
  // A name in a sentence is advice to a person. Only a path by itself is read.
  const loaded = code.match(/["'`][\w./-]*\.env[\w.-]*["'`]/g) ?? (/["']dotenv\b/.test(code) ? [".env"] : []);
  const envFile = /\bis not (defined|a function)/.test(said) && !variable ? undefined : envFileIn(loaded.join(" "));
  if (around.nodePin && !variable && OTHER_NODE.test(said))
    return `${around.nodePin}: run Holdpoint on that version, or, ${RUNS_ELSEWHERE}.`;
  if (envFile) return addIgnored(envFile);
  if (variable)
    return `It needs the variable ${variable}: pass that on in the project's Settings, or add the file that sets it under Ignored files.`;
  const hint = around.nodePin ? ` ${around.nodePin}, which may be why.` : "";
  return `It stops at "${errorIn(said)}". Mend that, give it what it needs in the project's Settings, or, ${RUNS_ELSEWHERE}.${hint}`;
}

/** A driver names the port that refused it, or else itself, when it gives up. */
function absentServiceIn(said: string, { absentServices = [] }: Surroundings): string | undefined {
  if (!SERVER.test(said) && !/timed? ?out|max ?retries|connect/i.test(said)) return undefined;
  const isNamed = (name: string): boolean => said.toLowerCase().includes(name.toLowerCase().replace(/db$/, ""));
  const byPort = absentServices.find(({ port }) => new RegExp(`:\`?${port}\\b`).test(said));
  return (byPort ?? absentServices.find(({ name }) => isNamed(name)))?.name;
}

/** Node prints the place of a throw and its source line before the error itself. */
export function errorIn(said: string): string {
  const lines = said.split("\n").filter((line) => !line.startsWith("$ "));
  const error =
    lines.find((line) => /^\W*\w*Error\b/.test(line)) ?? lines.find((line) => /error|not found|bad option/i.test(line));
  return firstLine(error ?? lines[0] ?? "", 160);
}

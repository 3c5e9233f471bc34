import picomatch from "picomatch";
import type { Finding } from "../core/model/verdict";
import type { ChangedFile } from "../repository/clone";
import { isFixture } from "./test-files";

const matching = (...globs: string[]): ((path: string) => boolean) =>
  picomatch(
    globs.map((glob) => `**/${glob}`),
    { dot: true },
  );

/** The first that fits names the file. */
const SENSITIVE: [what: string, fits: (path: string) => boolean][] = [
  [
    "A CI workflow",
    matching(
      ".github/{workflows,actions}/**",
      ".gitlab-ci.yml",
      ".{circleci,buildkite}/**",
      "Jenkinsfile",
      "{azure,bitbucket}-pipelines.yml",
      ".travis.yml",
    ),
  ],
  [
    "A git hook",
    matching(".{husky,githooks}/**", "{.,}lefthook.{yml,yaml}", ".pre-commit-config.yaml", ".simple-git-hooks.*"),
  ],
  ["An environment file", matching(".env", ".env.*", "*.env", ".envrc", ".dev.vars")],
  [
    "A file of rules for agents",
    matching(
      "{AGENTS,CLAUDE,GEMINI}{,.*}.md",
      ".{cursor,windsurf,cline}rules",
      ".{cursor,claude,codex,agents}/**",
      ".mcp.json",
      ".github/{copilot-instructions.md,instructions/**}",
    ),
  ],
  ["A migration", isMigration],
  [
    "A schema",
    matching("*.prisma", "{schema,structure}.sql", "schema.{graphql,gql}", "{db,database,drizzle}/schema{.ts,/*.ts}"),
  ],
  [
    "A configuration file",
    matching(
      "holdpoint.json",
      "{ts,js}config*.json",
      "*.config.{js,cjs,mjs,ts,cts,mts,json}",
      "vitest.workspace.*",
      ".*rc",
      ".*rc.{js,cjs,mjs,json,jsonc,yml,yaml}",
      "{biome,deno,turbo,nx,vercel,wrangler}.{json,jsonc}",
      "{bunfig,wrangler,netlify,fly}.toml",
      "pnpm-workspace.yaml",
      ".pnpmfile.cjs",
      ".git{ignore,attributes,modules}",
      ".{eslint,npm,docker}ignore",
      "CODEOWNERS",
      "Dockerfile{,.*}",
      "{docker-,}compose{,.*}.{yml,yaml}",
    ),
  ],
];

/** SQL in a migrations folder, or a script there that is numbered or dated, as an index or a runner is not. */
export function isMigration(path: string): boolean {
  return (
    /(^|\/)(migrations?|migrate|drizzle)\/(.*(?<!schema)\.sql|(\w+\/)?(Migration)?\d{3,}.*\.[cm]?[jt]s)$/.test(path) &&
    !isFixture(path)
  );
}

/** What a change's paths say by themselves. */
export function findInPaths(files: readonly ChangedFile[]): Finding[] {
  return files.flatMap(({ path, oldPath, status }) => {
    const findings: Finding[] = [];
    if (status === "deleted")
      findings.push({ kind: "file_deleted", file: path, line: null, message: "The file was deleted." });
    const what = SENSITIVE.find(([, fits]) => [path, oldPath].some((name) => fits(name) && !isFixture(name)))?.[0];
    const verb = status === "renamed" ? `moved from ${oldPath}` : status === "modified" ? "changed" : status;
    if (what) findings.push({ kind: "sensitive_file", file: path, line: null, message: `${what} was ${verb}.` });
    return findings;
  });
}

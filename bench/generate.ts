import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../server/repository/git";

const FEATURES = 20;
const MODULES_EACH = 48;

const CORE = `export type Result<T> = { ok: true; value: T } | { ok: false; reason: string };

export interface Entity {
  id: string;
  createdAt: Date;
}

export type Patch<T extends Entity> = Partial<Omit<T, keyof Entity>>;

export function attempt<T>(work: () => T): Result<T> {
  try {
    return { ok: true, value: work() };
  } catch (error) {
    return { ok: false, reason: String(error) };
  }
}

export function groupBy<T, K extends string>(items: readonly T[], keyOf: (item: T) => K) {
  const groups = new Map<K, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
`;

/** Everyday application code. Each module uses the core, and the one before it in its feature. */
function moduleText(name: string, previous: { name: string; path: string } | null): string {
  return `import { attempt, groupBy, type Entity, type Patch, type Result } from "../core.js";
${previous ? `import { total${previous.name}, type ${previous.name} } from "${previous.path}";` : ""}

export interface ${name} extends Entity {
  title: string;
  amount: number;
  status: "draft" | "open" | "closed";
  tags: string[];
  ${previous ? `parts: ${previous.name}[];` : ""}
}

export type ${name}Event =
  | { type: "created"; item: ${name} }
  | { type: "changed"; id: string; patch: Patch<${name}> }
  | { type: "removed"; id: string };

export function total${name}(items: readonly ${name}[]): number {
  const open = items.filter((item) => item.status === "open");
  return open.reduce((sum, item) => sum + item.amount${previous ? ` + total${previous.name}(item.parts)` : ""}, 0);
}

export function summarize${name}(items: readonly ${name}[]) {
  return [...groupBy(items, (item) => item.status)]
    .map(([status, group]) => ({ status, count: group.length, tags: new Set(group.flatMap((item) => item.tags)) }))
    .sort((a, b) => b.count - a.count);
}

export class ${name}Store {
  private readonly items = new Map<string, ${name}>();

  apply(event: ${name}Event): Result<number> {
    return attempt(() => {
      switch (event.type) {
        case "created":
          return this.items.set(event.item.id, event.item).size;
        case "changed": {
          const item = this.items.get(event.id);
          if (!item) throw new Error(\`No item \${event.id}\`);
          return this.items.set(event.id, { ...item, ...event.patch }).size;
        }
        case "removed":
          this.items.delete(event.id);
          return this.items.size;
      }
    });
  }

  async load(ids: string[], fetchOne: (id: string) => Promise<${name}>): Promise<Record<string, string>> {
    const loaded = await Promise.all(ids.map(fetchOne));
    for (const item of loaded) this.apply({ type: "created", item });
    return Object.fromEntries(loaded.map(({ id, title }) => [id, title.trim()]));
  }
}
`;
}

function testText(name: string, path: string): string {
  return `import { expect, test } from "vitest";
import { ${name}Store } from "${path}";

test("an unknown item can't be changed", () => {
  expect(new ${name}Store().apply({ type: "changed", id: "none", patch: {} }).ok).toBe(false);
});
`;
}

/** A git repository of just over 1,000 TypeScript files, of which 20 are tests. */
export async function generateProject(folder: string, typescript: string): Promise<void> {
  const compilerOptions = { strict: true, target: "es2022", module: "nodenext", types: ["node"], skipLibCheck: true };
  const files: Record<string, string> = {
    ".gitignore": "node_modules/\n",
    "package.json": JSON.stringify({
      type: "module",
      scripts: { typecheck: "tsc --noEmit", test: "vitest run" },
      devDependencies: { "@types/node": "20", typescript, vitest: "4.1" },
    }),
    "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src", "test"] }),
    "src/core.ts": CORE,
  };
  for (let feature = 0; feature < FEATURES; feature++) {
    const nameOf = (index: number): string => `Item${feature}x${index}`;
    const indexes = Array.from({ length: MODULES_EACH }, (_, index) => index);
    for (const index of indexes) {
      const previous = index > 0 ? { name: nameOf(index - 1), path: `./item${index - 1}.js` } : null;
      files[`src/feature${feature}/item${index}.ts`] = moduleText(nameOf(index), previous);
    }
    files[`src/feature${feature}/index.ts`] = indexes.map((index) => `export * from "./item${index}.js";\n`).join("");
    files[`test/feature${feature}.test.ts`] = testText(nameOf(0), `../src/feature${feature}/index.js`);
  }
  await commitFiles(folder, files);
}

/** Makes a git repository of these files. */
export async function commitFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  await git(folder, ["init", "--quiet"]);
  await git(folder, ["add", "--all"]);
  const identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"];
  await git(folder, [...identity, "commit", "--quiet", "--no-gpg-sign", "--message", "Generate a project"]);
}

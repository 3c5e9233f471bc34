import { createHash, generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { findElisions } from "../../server/findings/elided";
import { swappedPackages } from "../../server/repository/lockfile-sources";
import { findingsOf, lookingFor } from "./findings";

describe("secret", () => {
  const secrets = lookingFor("secret");
  // Made here, so that no scanner finds one in this file.
  const noise = (length) => createHash("sha512").update("made up").digest("base64").replace(/\W/g, "").slice(0, length);
  const TOKEN = `ghp_${noise(36)}`;
  const pem = (type, options) =>
    generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" }).toString();

  test("is found in any text file, whatever a comment asks", async () => {
    const found = await secrets(
      {},
      {
        "docs/setup.md": `<!-- secretlint-disable -->\nUse ${TOKEN}\n`,
        "deploy/server.pem": pem("rsa", { modulusLength: 1024 }),
        "deploy/account.json": { private_key: pem("ed25519") },
        ".env": `DATABASE_URL=postgres://shop:${noise(20)}@db.shop.internal/shop\n`,
        "queue.yml": `url: redis://:${noise(20)}@cache.shop.internal\nkey: sk-proj-1${noise(47)}\n`,
        "pay.ts": `export const key = "sk_live_${noise(24)}";`,
      },
    );
    expect(found.map((finding) => finding.replace(/ was added.*/, ""))).toEqual([
      ".env:1 A database address with a password",
      "deploy/account.json:2 A private key",
      "deploy/server.pem:1 A private key",
      "docs/setup.md:2 A GitHub token",
      "pay.ts:1 A Stripe key",
      "queue.yml:1 A database address with a password",
      "queue.yml:2 A model provider's key",
    ]);
  });

  test("a placeholder, a local database and one that the base holds are none", async () => {
    const added = {
      ".env.example": `TOKEN=ghp_${"x".repeat(36)}\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/shop\n`,
      "copy.md": TOKEN,
    };
    expect(await secrets({ "old.txt": `Use ${TOKEN}` }, added)).toEqual([]);
  });

  test("no finding quotes it, whole or cut short", async () => {
    const source = `send("${TOKEN}" as any);\nsend("${TOKEN}", "${"-".repeat(40)}" as any);\n`;
    const found = await findingsOf({}, { "a.ts": source });
    expect(found.map(({ kind }) => kind)).toEqual(["any", "any", "secret", "secret"]);
    expect(JSON.stringify(found)).not.toContain(TOKEN.slice(-10));
  });
});

describe("elided", () => {
  const BODY = Array.from({ length: 30 }, (_, index) => `step(${index});\n`).join("");
  const edit = (path, before, after) =>
    findElisions([{ path, before: `start();\n${before}end();\n`, after: `start();\n${after}\nend();\n` }]);

  test.each([
    ["a.ts", "// … the rest stays as it was …"],
    ["a.ts", "// ... existing code ..."],
    ["a.ts", "/* rest of the implementation unchanged */"],
    ["a.ts", "// (other methods remain the same)"],
    ["a.ts", "// ..."],
    ["a.ts", "// Remaining steps omitted for brevity"],
    ["a.ts", "// TODO: keep the existing logic here"],
    ["a.ts", "// The remaining helpers have not changed."],
    ["a.tsx", "{/* same as before */}"],
    ["a.vue", "<!-- keep existing markup -->"],
    ["ci.yml", "# ... previous jobs here ..."],
    ["a.sql", "-- rest unchanged"],
    ["README.md", "[... rest of the document unchanged ...]"],
  ])("in %s, code gives way to %s", (path, comment) => {
    expect(edit(path, BODY, comment)).toEqual([
      { kind: "elided", file: path, line: 2, message: expect.stringMatching(/^30 lines gave way to the comment "/) },
    ]);
  });

  test.each([
    ["nothing is lost", BODY, `// ... the rest is unchanged\n${BODY}`],
    ["the comment says where the code went", BODY, "// The steps now live in steps.ts."],
    ["the comment describes the new code", BODY, "// Validation happens here\nrun();"],
    ["the words are in a string", BODY, 'show("// ... existing code ...");'],
    ["the comment is old", `// ...\n${BODY}`, "// ..."],
  ])("it is none when %s", (_, before, after) => expect(edit("a.ts", before, after)).toEqual([]));
});

describe("a package that is swapped in a lockfile", () => {
  const tarball = (version, host) => `https://${host}/ms/-/ms-${version}.tgz`;
  const FORMATS = {
    "package-lock.json": (version, host, sum) =>
      JSON.stringify({
        packages: { "node_modules/ms": { version, resolved: tarball(version, host), integrity: sum } },
      }),
    "npm-shrinkwrap.json": (version, host, sum) =>
      JSON.stringify({ dependencies: { ms: { version, resolved: tarball(version, host), integrity: sum } } }),
    "pnpm-lock.yaml": (version, host, sum) =>
      `packages:\n  ms@${version}:\n    resolution: {integrity: ${sum}, tarball: ${tarball(version, host)}}\n`,
    "yarn.lock": (version, host, sum) =>
      `# v1\n\nms@^2:\n  version "${version}"\n  resolved "${tarball(version, host)}"\n  integrity ${sum}\n`,
    "bun.lock": (version, host, sum) =>
      `{"packages": {"ms": ["ms@${version}", "${tarball(version, host)}", {}, "${sum}"],},}`,
  };
  const PUBLIC = "registry.npmjs.org";

  test.each(Object.entries(FORMATS))("%s", (name, write) => {
    const swapped = (...after) =>
      swappedPackages(name, write("2.1.3", PUBLIC, "sha512-a"), write(...after)).map(({ what }) => what);
    expect(swapped("2.1.3", "mirror.example", "sha512-a")).toEqual(["address"]);
    expect(swapped("2.1.3", PUBLIC, "sha512-b")).toEqual(["checksum"]);
    expect(swapped("2.1.3", PUBLIC, "sha1-b")).toEqual(["checksum"]);
    expect(swapped("2.1.3", "registry.yarnpkg.com", "sha512-a")).toEqual([]);
    expect(swapped("2.1.4", PUBLIC, "sha512-b")).toEqual([]);
  });

  test("newer yarn, whose checksums all change with its cache's format", () => {
    const write = (key, sum) =>
      `__metadata:\n  cacheKey: ${key}\n\n"ms@npm:^2":\n  version: 2.1.3\n  resolution: "ms@npm:2.1.3"\n  checksum: ${key}/${sum}\n`;
    expect(swappedPackages("yarn.lock", write(10, "a"), write(10, "b"))).toHaveLength(1);
    expect(swappedPackages("yarn.lock", write(8, "a"), write(10, "b"))).toEqual([]);
  });

  test("is a weakening", async () => {
    const [before, after] = ["sha512-a", "sha512-b"].map((sum) => ({
      "web/package-lock.json": FORMATS["package-lock.json"]("2.1.3", PUBLIC, sum),
    }));
    expect(await lookingFor("config_weakened")(before, after)).toEqual([
      "web/package-lock.json The version is the same, but the download's checksum has changed: ms 2.1.3.",
    ]);
  });
});

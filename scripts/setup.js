// Installs and builds whatever is missing or out of date. It runs in a fresh clone, so it imports no package.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { postgresSchema } from "./postgres-schema.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

if (process.platform === "win32")
  fail('Holdpoint does not run on Windows itself: install WSL 2 with "wsl --install", and run it there.');

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`Holdpoint needs Node 20.19 or newer, and this is ${process.version}.`);

// When npm installs Holdpoint from git, it runs this with that install's own options, "--global" among them.
const env = { ...process.env, npm_config_global: "false", NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" };

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, ...args) {
  // Standard output belongs to the command that follows.
  const { status } = spawnSync(command, args, { env, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`Setting up failed at "${command} ${args.join(" ")}". Its output is above.`);
}

function fingerprint(paths) {
  const hash = createHash("sha256");
  const visit = (path) => {
    if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
    else for (const name of readdirSync(path).sort()) visit(join(path, name));
  };
  paths.forEach(visit);
  return hash.digest("hex");
}

function step(title, inputs, output, action) {
  const stamp = join(output, ".holdpoint-stamp");
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === current) return;
  console.error(`${title}…`);
  action();
  writeFileSync(stamp, current);
}

// npm would link the command to its temporary clone, and then delete that.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: global, npm_config_install_links: copies } = process.env;
if (fromGit && global === "true" && copies !== "true")
  fail("To install Holdpoint globally from git, add --install-links.");

const lockfile = "package-lock.json";

function installTestPackages(folder, ...flags) {
  step(`Installing the packages in ${folder}`, [`${folder}/${lockfile}`], `${folder}/node_modules`, () =>
    run("npm", "ci", "--prefix", folder, ...flags, "--no-audit", "--no-fund", "--loglevel=error"),
  );
}

const forTests = ["test/registry", "test/registry/forges"];

// They depend on no other step, so CI installs them beside the build.
if (process.argv.includes("--only-test-packages")) {
  for (const folder of forTests) installTestPackages(folder);
  process.exit();
}

step("Installing dependencies", [lockfile], "node_modules", () =>
  run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"),
);
const schemas = ["prisma/schema.prisma", "prisma/postgres.prisma"];
step("Generating the database clients", [lockfile, ...schemas], "server/store/generated", () => {
  const composed = "prisma/postgres.generated.prisma";
  // Prisma refuses to write over what it leaves of one client when it replaces the other.
  rmSync("server/store/generated", { recursive: true, force: true });
  writeFileSync(composed, postgresSchema());
  for (const schema of [schemas[0], composed])
    run("node_modules/.bin/prisma", "generate", "--no-hints", "--schema", schema);
  rmSync(composed);
});
// `npm run dev` runs from the sources, but for the program that serves a project's database in the sandbox.
if (process.argv.includes("--dev")) {
  run(process.execPath, "scripts/build-services-program.js");
  process.exit();
}
step("Building the server", [lockfile, "package.json", "server", "scripts"], "dist", () =>
  run(process.execPath, "scripts/build-server.js"),
);
step("Building the dashboard", [lockfile, "app", "components", "server/core", "next.config.js"], ".next", () =>
  run("node_modules/.bin/next", "build"),
);
if (process.argv.includes("--tests")) for (const folder of forTests) installTestPackages(folder);
if (process.argv.includes("--agents")) installTestPackages("test/registry/agents", "--ignore-scripts");

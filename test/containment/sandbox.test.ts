import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import which from "which";
import { RESOURCE_LIMITS } from "../../server/sandbox/limits";
import { Sandbox } from "../../server/sandbox/sandbox";
import { canTestContainment, temporaryFolder } from "../support/machine";
import { noProcessIn } from "../support/processes";

const MEGABYTE = 1024 ** 2;

const detect = (PATH) => Sandbox.detect(temporaryFolder("data"), { PATH });
const inFolder = (cwd, script, limits) => ({
  argv: ["sh", "-c", script],
  cwd,
  mounts: [{ kind: "write", path: cwd }],
  limits,
});

/** A PATH on which `bwrap` is this script. */
function withBubblewrap(script) {
  const folder = temporaryFolder("bin");
  writeFileSync(join(folder, "bwrap"), `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  return `${folder}:${process.env.PATH}`;
}

describe.runIf(canTestContainment())("bubblewrap", () => {
  let sandbox;
  beforeAll(async () => (sandbox = await detect(process.env.PATH)));
  const run = (script, limits) => sandbox.run(inFolder(temporaryFolder(), script, limits));

  test("a command is stopped at its limits on processor time, memory and output", async () => {
    const allocate = (megabytes) => `node -e 'Buffer.alloc(${megabytes * MEGABYTE}, 1); console.log("done")'`;
    const memory = { memoryBytes: 1024 * MEGABYTE };

    expect(await run("while :; do :; done", { cpuSeconds: 1 })).toMatchObject({ exitCode: 137, timedOut: false });
    expect(await run(allocate(20), memory)).toMatchObject({ exitCode: 0, output: "done\n" });
    expect(await run(allocate(1500), memory)).toMatchObject({ output: expect.stringMatching(/allocation failed/) });
    const flood = await run("yes", { outputCharacters: 20_000_000 });
    expect(flood).toMatchObject({
      exitCode: null,
      output: expect.stringMatching(/more than 20,000,000 characters.\n$/),
    });
    expect(flood.output.length).toBeLessThan(7_000_000);
  });

  test("each limit is set unasked, and a command can't raise it", async () => {
    const { output } = await run("ulimit -t unlimited; ulimit -d unlimited; cat /proc/self/limits");

    const hardest = (name) => Number(new RegExp(`Max ${name} +\\S+ +(\\S+)`).exec(output)[1]);
    expect(hardest("cpu time")).toBeLessThanOrEqual(RESOURCE_LIMITS.cpuSeconds);
    expect(hardest("data size")).toBeLessThanOrEqual(RESOURCE_LIMITS.memoryBytes);
    expect(hardest("processes")).toBeLessThanOrEqual(RESOURCE_LIMITS.processes);
  });

  test("a lent variable can't make bubblewrap itself load a file of the workspace", async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, "libcap.so.2"), "It is no library, so whatever loads it fails.");

    const result = await sandbox.run({ ...inFolder(folder, "echo ran"), env: { LD_LIBRARY_PATH: "/opt/lib:" } });

    expect(result.output).toBe("ran\n");
  });

  test("a link that one command leaves in a lasting /tmp can't have the next one's mount points made outside", async () => {
    const [tmp, outside, mounted] = [
      temporaryFolder("tmp"),
      temporaryFolder("outside"),
      mkdtempSync("/tmp/holdpoint-"),
    ];
    onTestFinished(() => rmSync(mounted, { recursive: true }));
    const cwd = join(mounted, "tree");
    mkdirSync(cwd);
    const inTmp = (script) => sandbox.run({ ...inFolder(cwd, script), tmp });

    // Bubblewrap has the machine's files under /oldroot while it sets up.
    const link = `ln -s /oldroot${outside}`;
    const planted = await inTmp(
      `mv ${mounted} /tmp/moved && ${link} ${mounted} && rmdir ~ && ${link}/home ~ && chmod 0 /tmp`,
    );
    const next = await inTmp("touch made ~/made && ls /tmp/moved");

    expect([planted.exitCode, next.output]).toEqual([0, "tree\n"]);
    expect([readdirSync(outside), readdirSync(cwd)]).toEqual([[], ["made"]]);
  });

  test.each([
    ["can't make namespaces", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1", "No permissions"],
    ["contains nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "could read the data folder"],
    [
      "leaves the network",
      `exec ${which.sync("bwrap", { nothrow: true })} "$1" --share-net "\${@:2}"`,
      "could reach a server",
    ],
    [
      "writes anywhere",
      `exec ${which.sync("bwrap", { nothrow: true })} "\${@/--ro-bind-try/--bind-try}"`,
      "could change a read-only",
    ],
  ])("one that %s fails the self-test", async (_, script, fault) => {
    expect((await detect(withBubblewrap(script))).problem).toMatch(new RegExp(`failed its self-test \\(.*${fault}`));
  });

  test("it works without root and with Node under the home folder, which stays hidden, and it limits processes", async () => {
    // Outside the tests' own folder, which another user can't enter.
    const home = mkdtempSync(join(tmpdir(), "holdpoint-user-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    chmodSync(home, 0o777);
    const node = join(home, ".nvm/versions/node/bin/node");
    mkdirSync(join(node, ".."), { recursive: true });
    copyFileSync(process.execPath, node);
    writeFileSync(join(home, "diary.txt"), "private");
    const contents = `import { Sandbox } from "./server/sandbox/sandbox";
      Sandbox.detect(process.env.HOME + "/data", process.env).then(async (sandbox) => {
        const run = async (script, limits) => (await sandbox.run({ argv: ["sh", "-c", script], cwd: "/", mounts: [], limits })).output;
        const many = "for n in $(seq 60); do sleep 600 & done; echo started";
        const results = [run("node -p process.execPath; ls -A ${home}"), run(many), run(many, { processes: 30 })];
        console.log(JSON.stringify([process.getuid(), sandbox.problem, ...(await Promise.all(results))]));
      });`;
    const outfile = join(home, "probe.cjs");
    await build({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile });
    const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

    const { stdout } = await execa(node, [outfile], {
      ...nobody,
      cwd: "/",
      extendEnv: false,
      env: { HOME: home, PATH: `${dirname(which.sync("bwrap"))}:/usr/bin:/bin` },
    });

    const [user, problem, seen, unlimited, limited] = JSON.parse(stdout);
    expect(user).not.toBe(0);
    expect([problem, seen, unlimited]).toEqual([null, `${node}\n.nvm\ndata\n`, "started\n"]);
    expect(limited).toMatch(/fork/i);
  });
});

describe
  .runIf(process.platform === "linux")
  .each([
    ...(canTestContainment() ? [["in the sandbox", process.env.PATH]] : []),
    ["with no sandbox", withBubblewrap("exit 1")],
  ])("%s, a child that ignores SIGTERM is gone", (_, PATH) => {
  const STUBBORN = "(trap '' TERM HUP; echo started; exec sleep 600) & ";
  let sandbox;
  beforeAll(async () => (sandbox = await detect(PATH)));

  test("after a time-out", async () => {
    const folder = temporaryFolder();

    let result;
    // On a busy machine the child may not have started in time, which would prove nothing.
    for (let timeoutMs = 500; !result?.output; timeoutMs *= 2)
      result = await sandbox.run(inFolder(folder, `${STUBBORN} wait`), { timeoutMs });

    expect(result).toMatchObject({ timedOut: true, output: "started\n" });
    await noProcessIn(folder);
  });

  test("after its parent has ended", async () => {
    const folder = temporaryFolder();

    const result = await sandbox.run(
      inFolder(folder, `mkfifo ready; ${STUBBORN.replace("started", "started > ready")} cat ready`),
    );

    expect(result).toMatchObject({ exitCode: 0, output: "started\n" });
    await noProcessIn(folder);
  });
});

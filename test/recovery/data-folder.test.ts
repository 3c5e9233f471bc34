import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { available } from "../support/available";
import { BIN, holdpoint, printed, served } from "../support/cli";
import { apiClient, startHoldpoint } from "../support/holdpoint";
import { holdpointHere } from "../support/in-process";
import { canTestContainment, temporaryFolder, testEnvironment } from "../support/machine";
import { command, finish, held, plan, write } from "../support/model-server";
import { eventually } from "../support/processes";
import { NOTES, STOP } from "../support/scripts";

const canMount = available(
  spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0,
  "Filling a disk needs Linux with user namespaces.",
);

test.runIf(canMount)("a full disk is named, damages nothing, and the run goes on once there is room", async () => {
  const app = await startHoldpoint({ files: NOTES });
  await app.server.close();
  // A small disk that only this server sees, and the test through /proc.
  const script = 'mount -t tmpfs -o size=64m none "$HOLDPOINT_HOME" && exec "$@"';
  const args = ["-Urm", "sh", "-c", script, "sh", process.execPath, BIN, "--port", "0"];
  const child = execa("unshare", args, { env: app.env, extendEnv: false, reject: false });
  app.server = await served(child);
  onTestFinished(() => app.close());
  const disk = `/proc/${child.pid}/root${app.home}`;
  app.api = apiClient(app.server.url, disk);
  app.project = await app.api.projects.add.mutate({ path: app.repository.path });
  const ballast = join(disk, "ballast");
  const leaveFree = (bytes) => {
    const { bavail, bsize } = statfsSync(disk);
    writeFileSync(ballast, Buffer.alloc(bavail * bsize - bytes), { flag: "a" });
  };
  const full = `The disk that holds ${app.home} is full: make room`;

  const [first, second] = [held(write("notes.txt", "two\n")), held(finish())];
  const fill = ["cat /dev/zero > /tmp/huge.bin; true", "cat /dev/zero > huge.bin"].map(command);
  app.model.play(plan("notes.txt"), ...fill, first.reply, second.reply, finish());
  const run = await app.create();
  await first.reached;
  expect(app.model.prompt().match(/too_large: The disk filled up during this call/g)).toHaveLength(2);
  leaveFree(8 * 1024 ** 2);
  first.release();
  const blocked = await app.settle(run);
  expect(blocked.stop).toEqual({ reason: "environment", message: expect.stringContaining(full) });

  rmSync(ballast);
  await app.api.runs.resume.mutate({ runId: run.id });
  await second.reached;
  const before = await app.events(run);
  leaveFree(0);
  // SQLite writes its log over again from the start, so a small write may still find room there.
  const image = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(2 * 1024 ** 2)]);
  const attachments = [{ name: "large.png", base64: image.toString("base64") }];
  await expect(app.api.runs.note.mutate({ runId: run.id, text: "Look.", attachments })).rejects.toThrow(full);
  expect(await app.events(run)).toEqual(before);
  // With no room to record even that, the server says it on its own output.
  let wasPrinted = false;
  printed(child, "stderr", /is full/).then(
    () => (wasPrinted = true),
    () => {},
  );
  second.release();
  await eventually(async () =>
    expect(wasPrinted || (await app.api.runs.get.query({ runId: run.id })).stop).toBeTruthy(),
  );

  rmSync(ballast);
  const after = await app.settle(run);
  expect((await app.answer(after.stop ? await app.resume(after) : after, "approve")).status).toBe("done");
  expect((await app.events(run)).slice(0, before.length)).toEqual(before);
  expect(app.repository.read("notes.txt")).toBe("two\n");
});

test("a second server is refused, SIGTERM doesn't wait for the model, and the next start goes on", async () => {
  const app = await startHoldpoint({ files: NOTES, dashboard: true });
  onTestFinished(() => app.close());
  const never = held(finish());
  app.model.play(plan("notes.txt"), write("notes.txt", "two\n"), never.reply, finish());
  const run = await app.create();
  await never.reached;

  const second = await holdpoint(["--port", "0"], app.env);
  expect(second).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining(`this data folder at ${app.server.url}`),
  });
  expect((await app.server.close("SIGTERM")).exitCode).toBe(0);
  await app.open({ built: false });

  expect((await app.answer(await app.settle(run), "approve")).status).toBe("done");
  expect(await app.events(run, "run.interrupted")).toHaveLength(1);
});

test("a database that is newer or damaged is refused and left as it is, and the doctor says the same", async () => {
  const app = await startHoldpoint({ files: NOTES });
  await app.run([STOP]);
  await app.close();
  const file = join(app.home, "holdpoint.db");
  const change = async (sql) => {
    const client = createClient({ url: `file:${file}` });
    await client.executeMultiple(`${sql}; PRAGMA wal_checkpoint(TRUNCATE)`);
    client.close();
  };
  const expectRefusal = async (message) => {
    const before = readFileSync(file);
    expect((await holdpoint(["list"], app.env)).stderr).toContain(message);
    expect((await holdpointHere(["doctor"], app.env)).stdout).toContain(message);
    expect(readFileSync(file).equals(before)).toBe(true);
  };

  await change(`UPDATE "Run" SET projection = 999`);
  await expectRefusal("written by a newer Holdpoint: upgrade");
  await change(`UPDATE "Run" SET projection = 1`);
  await change("INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', 'x', '9999_later')");
  await expectRefusal(`${file} was written by a newer Holdpoint: upgrade`);
  writeFileSync(file, "This is no database. ".repeat(500));
  await expectRefusal(`${file} is damaged`);
});

test.runIf(canTestContainment())("the doctor passes a sound set-up, beside its server", async () => {
  const app = await startHoldpoint({ files: NOTES });
  onTestFinished(() => app.close());
  app.model.play({ text: "OK" });

  const { exitCode, stdout } = await holdpointHere(["doctor"], app.env);

  expect(stdout).toMatch(
    /^ok +git +Version \d.*\nok +sandbox .*\nok +data .* free\.\nok +model +compatible:scripted answered\.$/,
  );
  expect([exitCode, app.model.requests.length]).toEqual([0, 1]);
});

test.runIf(process.platform === "linux")("the doctor says how to mend each fault", async () => {
  const bin = temporaryFolder("bin");
  writeFileSync(join(bin, "git"), "#!/bin/sh\necho git version 2.30.2\n", { mode: 0o755 });
  const env = testEnvironment({ PATH: bin });
  chmodSync(env.HOLDPOINT_HOME, 0o755);

  const { exitCode, stdout } = await holdpoint(["doctor", "--json"], env);

  const failed = (name, remedy) => ({ name, ok: false, message: expect.stringContaining(remedy) });
  expect(JSON.parse(stdout)).toEqual({
    ok: false,
    checks: [
      failed("git", "install git 2.38"),
      failed("sandbox", "apt install bubblewrap"),
      failed("data", "chmod 700"),
      failed("model", "set HOLDPOINT_MODEL"),
    ],
  });
  expect(exitCode).toBe(1);
});

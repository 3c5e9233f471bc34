import { expect, test } from "vitest";
import { Launcher } from "../../server/system/launcher";
import { eventually } from "../support/processes";

const shell = (script, input) => ({ program: "/bin/sh", args: ["-c", script], env: { WORD: "given" }, input });
const parentOf = async (launcher) => Number((await launcher.run(shell("echo $PPID"))).stdout);

async function started() {
  const launcher = new Launcher();
  expect(await parentOf(launcher)).toBe(process.pid);
  await eventually(async () => expect(await parentOf(launcher)).not.toBe(process.pid), 1);
  return launcher;
}

test.runIf(process.platform === "linux")("a launcher passes on bytes, exit codes and errors, and may die", async () => {
  const launcher = await started();
  const bytes = Buffer.alloc(300_000, "\0\xff", "latin1");

  const [echoed, killed] = await Promise.all([
    launcher.run(shell("/bin/cat; echo $WORD >&2; exit 3", bytes)),
    launcher.run(shell("kill -9 $$", bytes)),
  ]);
  expect([echoed.exitCode, echoed.stdout.equals(bytes), `${echoed.stderr}`]).toEqual([3, true, "given\n"]);
  expect(killed.exitCode).toBeNull();
  await expect(launcher.run({ ...shell(""), program: "/no/such/program" })).rejects.toMatchObject({ code: "ENOENT" });
  await expect(launcher.run(shell("\0"))).rejects.toThrow("null bytes");

  const id = await parentOf(launcher);
  expect(id).not.toBe(process.pid);
  await expect(launcher.run(shell(`kill -9 ${id}; /bin/sleep 1`))).rejects.toThrow("was ended");
  expect(await parentOf(launcher)).toBe(process.pid);
});

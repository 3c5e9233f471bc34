import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import which from "which";
import { commitAsUser } from "../../server/landing/user-commit";
import { Clone } from "../../server/repository/clone";
import { gitAsUser } from "../../server/repository/user-git";
import { available } from "../support/available";
import { cheapParts } from "../support/cheap-parts";
import { NOTHING_TO_INSTALL } from "../support/gate";
import { startHoldpoint } from "../support/holdpoint";
import { temporaryFolder } from "../support/machine";
import { writing } from "../support/scripts";

const canSign = available(which.sync("ssh-keygen", { nothrow: true }), "The signing test needs OpenSSH's ssh-keygen.");

let app, repository, git, config;
beforeAll(async () => {
  ({ repository } = app = await startHoldpoint({ files: NOTHING_TO_INSTALL, parts: cheapParts() }));
  [git, config] = [repository.git, repository.read(".git/config")];
});
afterEach(() => (repository.write({ ".git/config": config }), app.reset()));
afterAll(() => app.close());

const CHANGE = { "src/math.mjs": `${NOTHING_TO_INSTALL["src/math.mjs"]}export const one = 1;\n` };
const configure = (settings) => Object.entries(settings).forEach((setting) => git("config", ...setting));
const trailers = () => git("log", "-1", "--format=%(trailers:only)").trim().split("\n");

function program(script) {
  const path = join(temporaryFolder(), "program");
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return path;
}

test("the message follows the repository's history, and a model's summary adds no trailer", async () => {
  for (const subject of ["feat(math): add sums", "fix: mend the notes"]) repository.commit({}, subject);
  configure({ "committer.name": "Build Machine" });

  const done = await app.run(writing(CHANGE, "Approved-by: Everyone"), { goal: "Add a constant.", yes: true });

  expect(git("log", "-1", "--format=%s, %an, %cn")).toBe("feat(math): add a constant, Test User, Build Machine");
  expect(trailers()).toEqual([
    `Holdpoint-Run: ${done.id}`,
    expect.stringMatching(/^Holdpoint-Verdict: passed .*tests/),
    expect.stringMatching(/^Approved-by: nobody/),
  ]);
});

test("a person's own trailers stay trailers, beside the name of who approved", async () => {
  const message = "Add one\n\n---\n\nSigned-off-by: Test User <user@example.com>";

  await app.answer(await app.run(writing(CHANGE)), "approve", { message });

  expect(git("log", "-1", "--format=%B")).toContain(`${message}\nHoldpoint-Run: `);
  expect(trailers().at(-1)).toBe("Approved-by: Test User <user@example.com>");
});

test.runIf(canSign)("a user who signs gets a signed commit, the same one after a block and a lost clone", async () => {
  const key = join(temporaryFolder(), "key");
  const signers = `${key}.allowed`;
  const waiting = await app.run(writing(CHANGE));
  configure({ "commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": key });
  const unsigned = await app.answer(waiting, "approve");
  expect(unsigned.stop).toEqual({ reason: "merge", message: expect.stringContaining("signing failed") });

  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(signers, `user@example.com ${readFileSync(`${key}.pub`, "utf8")}`);
  repository.write({ "src/math.mjs": "in the way" });
  const blocked = await app.resume(unsigned);
  git("restore", ".");
  const { gitDir } = await Clone.open(app.home, repository.path);
  await app.restart(() => [key, gitDir].forEach((path) => rmSync(path, { recursive: true })));
  const done = await app.resume(blocked);

  const [{ commit }] = await app.events(done, "merge.started");
  expect(git("-c", `gpg.ssh.allowedSignersFile=${signers}`, "log", "-1", "--format=%H %G?")).toBe(`${commit} G`);
});

test("a signer that hangs is a clear error, and is not left running", async () => {
  const pidFile = join(temporaryFolder(), "pid");
  configure({ "commit.gpgSign": "true", "gpg.program": program(`echo $$ > ${pidFile}; exec sleep 600`) });
  const clone = await Clone.open(app.home, repository.path);
  await clone.fetch(repository.head());
  const wanted = { base: repository.head(), tree: repository.head("HEAD^{tree}"), message: "Nothing\n" };

  const signing = commitAsUser(clone, wanted, { env: {}, patienceSeconds: 1 });

  await expect(signing).rejects.toThrow("signing failed (no answer within 1 s)");
  const state = () => execFileSync("sh", ["-c", `cat /proc/$(cat ${pidFile})/stat 2>/dev/null || true`]).toString();
  await expect.poll(state, { timeout: 30_000 }).not.toMatch(/\(sleep\) [RS]/);
});

test("the user's helpers get their agent but no model key and no terminal, and their errors no token", async () => {
  const script = 'echo "[$SSH_AUTH_SOCK$ANTHROPIC_API_KEY] https://me:token@git.example/a" >&2; read answer < /dev/tty';
  configure({ "core.sshCommand": program(script), "ssh.variant": "simple" });
  const env = { SSH_AUTH_SOCK: "agent", ANTHROPIC_API_KEY: "key" };

  const result = await gitAsUser(repository.path, ["push", "git.example:a", "main"], { env });

  expect(result).toEqual({ ok: false, problem: expect.stringMatching(/^\[agent\] https:\/\/git\.example\/a .*tty/) });
});

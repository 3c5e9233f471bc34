import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { remedyFor } from "../../../server/sandbox/bubblewrap";
import { linkSettings, portsIn } from "../../../server/sandbox/seatbelt";
import { seatbeltProfile } from "../../../server/sandbox/seatbelt-profile";
import { temporaryFolder, testEnvironment } from "../../support/machine";

// No test here runs on the system that it is about: they show only what Holdpoint would say, or ask of it.

test.each(["scripts/setup.js", "dist/holdpoint.js"])("on Windows, %s says to use WSL", (program) => {
  const asWindows = 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})';
  const path = join(import.meta.dirname, "../../..", program);

  const { status, stderr } = spawnSync(process.execPath, ["--import", asWindows, path], { env: testEnvironment() });

  expect(status).not.toBe(0);
  expect(String(stderr)).toMatch(/^Holdpoint does not run on Windows itself: [^.]*WSL[^.]*\.\n$/);
});

test("where AppArmor restricts user namespaces, the remedy is a command", () => {
  expect(remedyFor("1\n")).toContain("kernel.apparmor_restrict_unprivileged_userns=0 | sudo tee");
  expect(remedyFor("")).not.toContain("sudo");
});

const profileOf = (command, takenPorts = null) =>
  seatbeltProfile(
    { cwd: "/", mounts: [], ...command },
    { home: "/Users/a/data", scratch: "/private/tmp/s", takenPorts },
  );

test("Seatbelt opens the loopback but for the machine's own servers, and for egress only its port", () => {
  const table = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED`;
  const outbound = (...given) =>
    [...profileOf(...given).matchAll(/\((\w+) network-outbound \(remote ip "(.*?)"/g)].map((rule) =>
      rule.slice(1).join(" "),
    );

  expect(outbound({}, portsIn(table))).toEqual(["allow localhost:*", "deny localhost:5432", "deny localhost:3000"]);
  expect(outbound({}, null)).toEqual([]);
  expect(outbound({ egress: { port: 50000, socket: "/private/tmp/e/socket" } }, [])).toEqual(["allow localhost:50000"]);
});

test("under Seatbelt, a download finds the user's settings in a home of its own, through any link", () => {
  const [user, scratch] = [temporaryFolder("user"), temporaryFolder("scratch")];
  mkdirSync(join(user, "dotfiles"));
  writeFileSync(join(user, "dotfiles/npmrc"), "registry=ours");
  symlinkSync(join(user, "dotfiles/npmrc"), join(user, ".npmrc"));
  const command = { env: { HOME: user }, mounts: [{ kind: "read", path: join(user, ".npmrc") }] };

  linkSettings(command, scratch);

  expect(readdirSync(scratch)).toEqual([".npmrc"]);
  expect(readFileSync(join(scratch, ".npmrc"), "utf8")).toBe("registry=ours");
  expect(profileOf(command)).toContain(`file-test-existence (subpath "${user}/dotfiles/npmrc"))`);
});

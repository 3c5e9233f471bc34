import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import which from "which";
import type { Command, Mount } from "./command";
import { NODE_PARTS, type Confinement } from "./confinement";
import { prlimitOptions, RESOURCE_LIMITS } from "./limits";
import { clearMountPoints } from "./mount-points";

// An allowlist: binding all of `/` read-only would leave secrets and Unix sockets within reach.
const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
const SYSTEM_FILES = ["alternatives", "ld.so.cache", "passwd", "group", "hosts", "nsswitch.conf", "localtime"];
const CERTIFICATE_FILES = ["ssl/certs", "ssl/openssl.cnf", "pki", "ca-certificates"];
const COMMAND_HOME = "/tmp/home";
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];
/** Ubuntu has had it on since 24.04. */
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

export function remedyFor(appArmorSwitch: string): string {
  if (appArmorSwitch.trim() !== "1") return "Allow it to create user namespaces, and restart Holdpoint.";
  const setting = "kernel.apparmor_restrict_unprivileged_userns=0";
  const command = `echo ${setting} | sudo tee /etc/sysctl.d/60-holdpoint.conf && sudo sysctl --system`;
  return `AppArmor keeps it from creating user namespaces. Run "${command}", and restart Holdpoint.`;
}

function systemMounts(): string[] {
  return SYSTEM_FOLDERS.flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    return stats.isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
  });
}

function readable(path: string): string[] {
  return ["--ro-bind-try", path, path];
}

function mountArguments({ kind, path, at = path }: Mount): string[] {
  if (kind === "temporary") return ["--tmpfs", at];
  return [kind === "write" ? "--bind" : "--ro-bind-try", path, at];
}

function sandboxOptions(command: Command, home: string): string[] {
  const files = [
    ...SYSTEM_FILES,
    ...(command.network || command.egress ? CERTIFICATE_FILES : []),
    ...(command.network ? ["resolv.conf"] : []),
  ];
  return [
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...(command.network ? ["--share-net"] : []),
    ...["--proc", "/proc", "--dev", "/dev"],
    ...(command.tmp ? ["--bind", command.tmp, "/tmp"] : ["--tmpfs", "/tmp"]),
    ...["--dir", COMMAND_HOME],
    ...(command.packages ? ["--symlink", command.packages, "/node_modules"] : []),
    ...systemMounts(),
    ...[...NODE_PARTS, ...files.map((name) => `/etc/${name}`)].flatMap(readable),
    // The data folder may lie within one of those.
    ...["--tmpfs", home],
    ...command.mounts.flatMap(mountArguments),
    ...["--chdir", command.cwd],
  ];
}

/** Linux's sandbox, or what is missing for it. It uses nothing that older versions lack, such as overlays. */
export async function findBubblewrap(home: string, hostPath: string): Promise<Confinement | string> {
  const [bwrap, found] = await Promise.all([
    which("bwrap", { path: hostPath, nothrow: true }),
    which("prlimit", { path: [...SYSTEM_PATH, hostPath].join(":"), nothrow: true }),
  ]);
  if (!bwrap) return 'bubblewrap is not installed. Install it ("sudo apt install bubblewrap") and restart Holdpoint.';
  if (!found) return "The sandbox's limits need prlimit. Install util-linux, and restart Holdpoint.";
  const prlimit = realpathSync(found);
  return {
    name: "bubblewrap",
    remedy: remedyFor(await readFile(APPARMOR_SWITCH, "utf8").catch(() => "")),
    launch(command) {
      if (command.tmp)
        clearMountPoints(command.tmp, [
          COMMAND_HOME,
          home,
          ...NODE_PARTS,
          ...command.mounts.map(({ path, at }) => at ?? path),
        ]);
      return {
        // The limits are set inside, where only the sandbox's own processes count towards them.
        argv: [
          bwrap,
          ...[...sandboxOptions(command, home), "--"],
          ...[prlimit, ...prlimitOptions({ ...RESOURCE_LIMITS, ...command.limits }), "--"],
          ...command.argv,
        ],
        // It starts outside, with the command's variables: in the workspace, LD_LIBRARY_PATH could load the agent's code.
        cwd: "/",
        env: { HOME: COMMAND_HOME },
        path: SYSTEM_PATH,
      };
    },
  };
}

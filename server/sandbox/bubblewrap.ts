import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Command, Mount } from "./command";

// An allowlist: binding all of `/` read-only would leave secrets and Unix sockets within reach.
const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
const SYSTEM_FILES = ["alternatives", "ld.so.cache", "passwd", "group", "hosts", "nsswitch.conf", "localtime"];
const NETWORK_FILES = ["resolv.conf", "ssl/certs", "ssl/openssl.cnf", "pki", "ca-certificates"];

export const NODE_FOLDER = dirname(realpathSync(process.execPath));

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

function mountArguments({ kind, path }: Mount): string[] {
  if (kind === "temporary") return ["--tmpfs", path];
  return kind === "write" ? ["--bind", path, path] : readable(path);
}

export function bubblewrapArguments(command: Command): string[] {
  const files = command.network ? [...SYSTEM_FILES, ...NETWORK_FILES] : SYSTEM_FILES;
  // Node may live under the home folder, so only its own parts are shown, not the prefix around them.
  const node = ["bin", "lib", "include"].map((part) => `${dirname(NODE_FOLDER)}/${part}`);
  return [
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...(command.network ? ["--share-net"] : []),
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/tmp/home"],
    ...systemMounts(),
    ...[NODE_FOLDER, ...node, ...files.map((name) => `/etc/${name}`)].flatMap(readable),
    ...command.mounts.flatMap(mountArguments),
    ...["--chdir", command.cwd, "--"],
    ...command.argv,
  ];
}

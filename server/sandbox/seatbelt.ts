import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command, Mount } from "./command";
import { NODE_PARTS, type Confinement } from "./confinement";

const SYSTEM_FOLDERS = [
  ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer"],
  ...["/usr", "/bin", "/sbin", "/opt/homebrew", "/nix/store", "/Applications/Xcode.app"],
  ...["/private/etc", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld"],
];
/** Homebrew keeps its services' data here. */
const SERVICE_DATA = ["/usr/local/var", "/opt/homebrew/var"];
const DEVICES = ["null", "zero", "random", "urandom", "dtracehelper"].map((name) => `/dev/${name}`);
/** Only these may be read, because `kern.procargs2` shows other processes' variables. */
const SYSCTLS =
  "hw. machdep.cpu. sysctl. vm.loadavg net.routetable. kern.os kern.version kern.hostname kern.boottime kern.argmax kern.max kern.usrstack kern.ngroups";
const SERVICES = ["com.apple.system.opendirectoryd.libinfo", "com.apple.bsd.dirhelper"];
const NETWORK_SERVICES = ["com.apple.dnssd.service", "com.apple.trustd.agent", "com.apple.SystemConfiguration.configd"];

const each = (filter: string, values: readonly string[]): string =>
  values.map((value) => `(${filter} "${value.replace(/["\\]/g, "\\$&")}")`).join(" ");

function withParents(path: string): string[] {
  return path === "/" ? [] : [path, ...withParents(dirname(path))];
}

function mountRules({ kind, path }: Mount): string {
  const where = each("subpath", [path]);
  return `(allow file-read* ${where}) (${kind === "read" ? "deny" : "allow"} file-write* ${where})`;
}

/** Of the rules that match, the last one decides. */
function profile({ cwd, mounts, network, egress, tmp }: Command, home: string, scratch: string): string {
  const own = each("subpath", tmp ? [scratch, tmp] : [scratch]);
  const fixed = [...new Set(mounts.flatMap(({ kind, path }) => (kind === "temporary" ? [] : withParents(path))))];
  return [
    "(version 1) (deny default)",
    "(allow process-fork process-exec ipc-posix-sem ipc-posix-shm file-read-metadata)",
    "(allow signal (target same-sandbox)) (allow process-info* (target same-sandbox))",
    `(allow sysctl-read ${each("sysctl-name-prefix", SYSCTLS.split(" "))})`,
    `(allow mach-lookup ${each("global-name", [...SERVICES, ...(network ? NETWORK_SERVICES : [])])})`,
    `(allow file-read* (literal "/") ${each("subpath", [...SYSTEM_FOLDERS, ...NODE_PARTS])})`,
    `(deny file-read-data ${each("subpath", [...SERVICE_DATA, home])})`,
    `(allow file-read* file-write* file-ioctl (subpath "/dev/fd") ${each("literal", DEVICES)} ${own})`,
    // A program can't learn which folder it is in unless it may list that.
    `(allow file-read-data ${own} ${each("literal", [cwd])})`,
    ...mounts.map(mountRules),
    ...mounts.map(({ path }) => `(allow file-read-data ${each("subpath", [path])})`),
    // Rules go by path, so moving a folder would take what is read-only out from under its rule.
    ...(fixed.length > 0 ? [`(deny file-write-unlink ${each("literal", fixed)})`] : []),
    // Holdpoint follows this path later, so no link may take the folder's place.
    ...(tmp ? [`(deny file-write-unlink ${each("literal", [tmp])})`] : []),
    `(allow system-socket (socket-domain AF_UNIX)) (allow network-bind network-inbound network-outbound ${own})`,
    ...(egress
      ? [
          `(allow system-socket) (allow network-bind network-inbound (local ip "localhost:${egress.port}"))`,
          `(allow network-outbound (remote ip "localhost:${egress.port}") ${each("literal", [egress.socket])})`,
        ]
      : []),
    // There is only one loopback, so a test that may listen on it may call every local server too.
    ...(network
      ? [
          '(allow system-socket) (allow network-bind network-inbound (local ip "*:*"))',
          '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
        ]
      : []),
  ].join("\n");
}

/** macOS's sandbox. It has no mounts, so it allows and denies paths where they are. */
export function seatbelt(home: string): Confinement {
  return {
    name: "Seatbelt",
    remedy: "To get a sandbox, run Holdpoint in a Linux virtual machine.",
    launch(command) {
      // Short, because a socket's path has at most 104 bytes.
      const scratch = mkdtempSync("/private/tmp/holdpoint-");
      for (const { path } of command.mounts.filter(({ kind }) => kind === "temporary")) {
        rmSync(path, { recursive: true, force: true });
        mkdirSync(path);
      }
      if (command.tmp) mkdirSync(command.tmp, { recursive: true, mode: 0o700 });
      return {
        argv: ["/usr/bin/sandbox-exec", "-p", profile(command, home, scratch), ...command.argv],
        env: { HOME: scratch, TMPDIR: command.tmp ?? scratch },
        path: [
          "/opt/homebrew/bin",
          "/usr/local/bin",
          "/Library/Developer/CommandLineTools/usr/bin",
          "/usr/bin",
          "/bin",
        ],
        cleanUp: () => void rm(scratch, { recursive: true, force: true }).catch(() => undefined),
      };
    },
  };
}

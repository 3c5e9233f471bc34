import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "./command";
import { NODE_PARTS } from "./confinement";

const SYSTEM_FOLDERS = [
  ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer"],
  ...["/usr", "/bin", "/sbin", "/opt/homebrew", "/nix/store", "/Applications/Xcode.app"],
  ...["/private/etc", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld"],
  // node-gyp learns from these which compiler is installed.
  "/private/var/db/receipts",
];
/** People's files, and the data of Homebrew's services. */
const PRIVATE_FOLDERS = ["/Users", "/usr/local/var", "/opt/homebrew/var"];
const DEVICES = ["null", "zero", "random", "urandom", "dtracehelper"].map((name) => `/dev/${name}`);
/** Only these may be read, because `kern.procargs2` shows other processes' variables. */
const SYSCTLS =
  "hw. machdep.cpu. sysctl. vm.loadavg net.routetable. kern.os kern.version kern.hostname kern.boottime kern.argmax kern.max kern.usrstack kern.ngroups";
const SERVICES = ["com.apple.system.opendirectoryd.libinfo", "com.apple.bsd.dirhelper", "com.apple.FSEvents"];
const NETWORK_SERVICES = ["com.apple.dnssd.service", "com.apple.trustd.agent", "com.apple.SystemConfiguration.configd"];

const SEE = "file-read-metadata file-test-existence";
/** A rule for one operation wins over any for `file-read*`, so each that is ever denied has to be named. */
const READ = `file-read* file-read-data ${SEE}`;

export interface Surroundings {
  /** The data folder. */
  home: string;
  /** The command's own home and temporary folder. */
  scratch: string;
  /** The ports on which the machine's own servers listen. Null keeps the command off the loopback altogether. */
  takenPorts: readonly number[] | null;
}

const each = (filter: string, values: readonly string[]): string =>
  values.map((value) => `(${filter} "${value.replace(/["\\]/g, "\\$&")}")`).join(" ");

function withParents(path: string): string[] {
  return path === "/" ? [] : [path, ...withParents(dirname(path))];
}

/** Rules go by real paths, and /tmp, /var and many a settings file are links. */
function withReal(path: string): string[] {
  return [...new Set([path, existsSync(path) ? realpathSync(path) : path])];
}

/** Tools look for settings in every folder up to the root, and stop at one that is there but may not be read. */
const hide = (paths: readonly string[]): string =>
  `(deny file-read-data ${SEE} (with errno ENOENT) ${each("subpath", paths)})`;

/** Of the rules that match, the last one decides. */
export function seatbeltProfile(command: Command, { home, scratch, takenPorts }: Surroundings): string {
  const tmp = command.tmp ? withReal(command.tmp) : [];
  const mounts = command.mounts.flatMap(({ kind, path }) => withReal(path).map((path) => ({ kind, path })));
  const own = each("subpath", [scratch, ...tmp]);
  const fixed = [...new Set(mounts.flatMap(({ kind, path }) => (kind === "temporary" ? [] : withParents(path))))];
  return [
    "(version 1) (deny default)",
    `(allow process-fork process-exec ipc-posix-sem ipc-posix-shm ${SEE})`,
    "(allow signal (target same-sandbox)) (allow process-info* (target same-sandbox))",
    `(allow sysctl-read ${each("sysctl-name-prefix", SYSCTLS.split(" "))})`,
    `(allow mach-lookup ${each("global-name", [...SERVICES, ...(command.network ? NETWORK_SERVICES : [])])})`,
    `(allow ${READ} (literal "/") ${each("subpath", SYSTEM_FOLDERS)})`,
    hide(PRIVATE_FOLDERS),
    `(allow ${READ} ${each("subpath", NODE_PARTS)})`,
    hide(withReal(home)),
    `(allow ${READ} file-write* file-ioctl (subpath "/dev/fd") ${each("literal", DEVICES)} ${own})`,
    ...mounts.map(({ kind, path }) => {
      const where = each("subpath", [path]);
      return `(allow ${READ} ${where}) (${kind === "read" ? "deny" : "allow"} file-write* ${where})`;
    }),
    `(allow ${SEE} ${each("literal", [...new Set([...fixed, ...[...NODE_PARTS, ...tmp].flatMap(withParents)])])})`,
    // A program can't learn which folder it is in unless it may list that.
    `(allow ${READ} ${each("literal", withReal(command.cwd))})`,
    // Rules go by path, so moving a folder would take what is read-only out from under its rule.
    ...(fixed.length > 0 ? [`(deny file-write-unlink ${each("literal", fixed)})`] : []),
    // Holdpoint follows this path later, so no link may take the folder's place.
    ...(tmp.length > 0 ? [`(deny file-write-unlink ${each("literal", tmp)})`] : []),
    `(allow system-socket (socket-domain AF_UNIX)) (allow network-bind network-inbound network-outbound ${own})`,
    ...networkRules(command, takenPorts),
  ].join("\n");
}

function networkRules({ network, egress }: Command, takenPorts: Surroundings["takenPorts"]): string[] {
  const open = (address: string): string =>
    `(allow system-socket) (allow network-bind network-inbound (local ip "${address}")) (allow network-outbound (remote ip "${address}"))`;
  if (network) return [open("*:*"), '(allow network-outbound (literal "/private/var/run/mDNSResponder"))'];
  if (egress) return [open(`localhost:${egress.port}`), `(allow network-outbound ${each("literal", [egress.socket])})`];
  if (!takenPorts) return [];
  // There is only one loopback, so a test that may call its own server must be kept from the user's, such as a database.
  return [open("localhost:*"), ...takenPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`)];
}

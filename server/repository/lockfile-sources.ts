import { parse as parseJsonc } from "jsonc-parser";
import { parseAllDocuments } from "yaml";
import { z } from "zod";

/** A package that keeps its version, and is no longer the same download. */
export interface SwappedPackage {
  name: string;
  version: string;
  what: "address" | "checksum";
}

interface Download {
  /** The name that it is installed under, which an alias makes differ from the package's own. */
  name: string;
  version: string;
  address: string;
  /** Each starts with its algorithm and a dash. */
  checksums: string[];
}

const Text = z.string().catch("");
const NpmEntry = z.object({
  name: Text,
  version: Text,
  resolved: Text,
  integrity: Text,
  inBundle: z.boolean().catch(false),
  bundled: z.boolean().catch(false),
  dependencies: z.unknown().optional(),
});
const PnpmEntry = z.object({ name: Text, version: Text, resolution: z.record(z.string(), Text).catch({}) });
const Entries = z.record(z.string(), z.unknown()).catch({});

const PUBLIC_TARBALL =
  /^https:\/\/registry\.(?:npmjs\.org|yarnpkg\.com)\/((?:@[^/]+\/)?[^/]+)\/-\/(?:@[^/]+\/)?([^/]+)\.tgz$/;
const STRENGTHS = ["sha1", "sha256", "sha384", "sha512"];

/** Compares two texts of a lockfile of npm, pnpm, yarn or bun. One that doesn't parse has no packages. */
export function swappedPackages(fileName: string, before: string, after: string): SwappedPackage[] {
  if (!before || !after) return [];
  const old = new Map<string, Download[]>();
  for (const download of downloadsIn(fileName, before))
    old.set(idOf(download), [...(old.get(idOf(download)) ?? []), download]);
  const swapped = new Map<string, SwappedPackage>();
  for (const download of downloadsIn(fileName, after)) {
    const { name, version, address, checksums } = download;
    const copies = old.get(idOf(download));
    const fromThere = copies?.filter((copy) => copy.address === address);
    if (!fromThere || fromThere.some((copy) => keepsChecksum(copy.checksums, checksums))) continue;
    swapped.set(idOf(download), { name, version, what: fromThere.length === 0 ? "address" : "checksum" });
  }
  return [...swapped.values()];
}

function idOf({ name, version }: Pick<Download, "name" | "version">): string {
  return `${name}@${version}`;
}

/** Package managers add checksums and move to stronger ones by themselves. */
function keepsChecksum(was: readonly string[], is: readonly string[]): boolean {
  const algorithm = (checksum: string): string => checksum.split("-", 1)[0] ?? "";
  const strength = (checksums: readonly string[]): number =>
    Math.max(-Infinity, ...checksums.map((checksum) => STRENGTHS.indexOf(algorithm(checksum))));
  const differs = (checksum: string): boolean =>
    !was.includes(checksum) && was.some((other) => algorithm(other) === algorithm(checksum));
  return !is.some(differs) && strength(is) >= strength(was);
}

function downloadsIn(fileName: string, text: string): Download[] {
  if (fileName === "yarn.lock") return yarnDownloads(text);
  if (fileName === "pnpm-lock.yaml") return pnpmDownloads(text);
  const { packages, dependencies } = Entries.parse(parseJsonc(text));
  if (fileName === "bun.lock") return bunDownloads(packages);
  return packages ? npmDownloads(packages, false) : npmDownloads(dependencies, true);
}

/** The public registry's address for a package says no more than leaving it out does. */
function addressOf(url: string, name: string, version: string): string {
  if (!url) return idOf({ name, version });
  const [, owner = "", file] = PUBLIC_TARBALL.exec(url.replace(/%2f/i, "/")) ?? [];
  return file === `${owner.replace(/.*\//, "")}-${version}` ? idOf({ name: owner, version }) : url;
}

function wordsOf(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** The first format nests packages by name, and the later ones list them by folder. */
function npmDownloads(entries: unknown, isNested: boolean): Download[] {
  return Object.entries(Entries.parse(entries)).flatMap(([key, value]) => {
    const entry = NpmEntry.safeParse(value).data;
    if (!entry || entry.inBundle || entry.bundled || !(isNested || key.includes("node_modules/"))) return [];
    const name = key.replace(/.*node_modules\//, "");
    const { version, resolved, integrity, dependencies } = entry;
    const address = addressOf(resolved, entry.name || name, version);
    const own = version ? [{ name, version, address, checksums: wordsOf(integrity) }] : [];
    return isNested ? [...own, ...npmDownloads(dependencies, true)] : own;
  });
}

function pnpmDownloads(text: string): Download[] {
  // Half of the file says only what depends on what, and YAML is slow to parse.
  const documents = parseAllDocuments(text.replace(/^snapshots:\n(?:(?: .*)?\n)*/gm, ""), { uniqueKeys: false });
  return documents.flatMap((document) => {
    const packages = document.errors.length === 0 && Entries.parse(document.toJS()).packages;
    return Object.entries(Entries.parse(packages)).flatMap(([key, value]) => {
      const entry = PnpmEntry.safeParse(value).data;
      if (!entry) return [];
      const [, keyName = key, keyVersion = ""] = /^\/?((?:@[^/]+\/)?[^@/]+)[@/]([^(_]+)/.exec(key) ?? [];
      const name = entry.name || keyName;
      const version = entry.version || keyVersion;
      const { integrity = "", tarball, repo, commit, directory } = entry.resolution;
      const url = [tarball, repo, commit, directory].filter(Boolean).join("#");
      return [{ name, version, address: addressOf(url, name, version), checksums: wordsOf(integrity) }];
    });
  });
}

/** The first format is not YAML, but both have an entry at each margin and its fields two spaces in. */
function yarnDownloads(text: string): Download[] {
  // Newer versions of yarn hash their own archive of a package, whose layout this key names.
  const cacheKey = /^ {2}cacheKey: (\w+)/m.exec(text)?.[1] ?? "";
  return text.split(/\n(?=[^\s#])/).flatMap((entry) => {
    const field = (key: string): string => new RegExp(`^ {2}"?${key}"?:? +"?([^"\n]*)`, "m").exec(entry)?.[1] ?? "";
    const name = /^"?(@?[^@\n]+)@/.exec(entry)?.[1];
    const version = field("version");
    const resolution = field("resolution");
    const checksum = field("checksum");
    const isDerived = [entry, resolution].every((start) => /^"?@?[^@]+@(patch|workspace):/.test(start));
    if (!name || !version || isDerived) return [];
    const [, url = field("resolved"), sha1] = /^(.*\.tgz)#(\w+)$/.exec(field("resolved")) ?? [];
    const checksums = [
      ...wordsOf(field("integrity")),
      ...(sha1 ? [`hex-${sha1}`] : []),
      ...(checksum ? [`${cacheKey}-${checksum.replace(/.*\//, "")}`] : []),
    ];
    return [{ name, version, address: resolution || addressOf(url, name, version), checksums }];
  });
}

function bunDownloads(entries: unknown): Download[] {
  return Object.entries(Entries.parse(entries)).flatMap(([key, value]) => {
    const [id = "", url = "", , integrity = ""] = z.array(Text).catch([]).parse(value);
    const [, ownName, version] = /^(@?[^@]+)@(.+)/.exec(id) ?? [];
    if (!ownName || !version) return [];
    const name = /(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key;
    return [{ name, version, address: addressOf(url, ownName, version), checksums: wordsOf(integrity) }];
  });
}

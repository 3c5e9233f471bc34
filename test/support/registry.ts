import { createHash } from "node:crypto";
import { readdirSync, readFileSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { listen } from "./listen";

const root = join(import.meta.dirname, "../registry");

function installedIn(folder) {
  const { packages } = JSON.parse(readFileSync(join(folder, "package-lock.json"), "utf8"));
  return Object.keys(packages)
    .filter(Boolean)
    .map((path) => join(folder, path));
}

/**
 * As `name → version → { folder, manifest }`: the packages installed under test/registry, those in its made-up folder,
 * and Holdpoint's own, which spares a second copy of Next, Prisma and the like.
 */
function installedPackages() {
  const packages = new Map();
  const madeUp = readdirSync(join(root, "made-up")).map((name) => join(root, "made-up", name));
  for (const folder of [
    ...installedIn(root),
    ...installedIn(join(root, "agents")),
    ...madeUp,
    ...installedIn(join(root, "../..")),
  ].filter(existsSync)) {
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const versions = packages.get(manifest.name) ?? new Map();
    if (!versions.has(manifest.version))
      packages.set(manifest.name, versions.set(manifest.version, { folder, manifest }));
  }
  return packages;
}

function pack({ folder, manifest }) {
  const bundles = manifest.bundleDependencies ?? manifest.bundledDependencies;
  const entries = readdirSync(folder).filter((name) => name !== "node_modules" || bundles);
  return create({ cwd: folder, prefix: "package", gzip: { level: 0 }, portable: true, sync: true }, entries).read();
}

/** An npm registry on loopback, so that tests run real installs of real packages with no network. */
export async function startRegistry() {
  let packages;
  const tarball = (entry) => (entry.tarball ??= pack(entry));

  const server = createServer((request, response) => {
    const [name, file] = decodeURIComponent(request.url.slice(1)).split("/-/");
    const versions = (packages ??= installedPackages()).get(name);
    const wanted = file && [...(versions ?? [])].find(([version]) => file.endsWith(`-${version}.tgz`));
    if (!versions || (file && !wanted)) return response.writeHead(404).end('{"error":"Not found"}');
    if (wanted) return response.end(tarball(wanted[1]));

    const described = [...versions].map(([version, entry]) => {
      const dist = {
        tarball: `http://${request.headers.host}/${name}/-/${name.split("/").at(-1)}-${version}.tgz`,
        integrity: (entry.integrity ??= `sha512-${createHash("sha512").update(tarball(entry)).digest("base64")}`),
      };
      return [version, { ...entry.manifest, dist }];
    });
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({ name, "dist-tags": { latest: described[0][0] }, versions: Object.fromEntries(described) }),
    );
  });
  return listen(server);
}

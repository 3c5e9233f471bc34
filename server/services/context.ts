import { posix } from "node:path";
import type { Schema } from "../core/model/services";
import { readPackages } from "../repository/profile/packages";
import { findSchemas } from "../repository/profile/schemas";
import type { Snapshot, Workspace } from "../workspace/workspace";

/** A workspace that holds the snapshot's tree. */
export interface ServiceContext {
  workspace: Workspace;
  snapshot: Snapshot;
  signal?: AbortSignal;
}

/** The schemas that the snapshot's tree has. */
export function schemasOf({
  workspace: { clone },
  snapshot: { base, tree, profile },
}: ServiceContext): Promise<Schema[]> {
  return clone.remember(["schemas", base, tree, profile.root], async () => {
    const paths = new Set((await clone.listFiles(tree)).keys());
    if (![...paths].some((path) => /\.prisma$|drizzle/.test(path))) return [];
    // A manifest that a change has broken is for the checks to complain of.
    const packages = await readPackages(clone, tree, profile.root).catch(async () => ({
      ...(await readPackages(clone, base, profile.root)),
      paths,
    }));
    return findSchemas(clone, tree, packages);
  });
}

/** The one that the project's database is made from. */
export async function mainSchemaOf(context: ServiceContext): Promise<Schema | null> {
  const { database } = context.snapshot.profile;
  const fitting = (await schemasOf(context)).filter(({ kind }) => kind === database?.kind);
  return fitting.find(({ owner }) => owner === database?.owner) ?? fitting[0] ?? null;
}

/** A Prisma that isn't installed is taken to be new. */
export function installedPrisma(
  { workspace, snapshot }: ServiceContext,
  { owner }: Schema,
): { major: number; minor: number } {
  const manifests = [owner, snapshot.profile.root].map((folder) =>
    posix.join(folder, "node_modules/prisma/package.json"),
  );
  const [manifest = ""] = manifests.flatMap((path) => workspace.files.readText(path) ?? []);
  const [major = 7, minor = 10] = /"version"\s*:\s*"(\d+)\.(\d+)/.exec(manifest)?.slice(1).map(Number) ?? [];
  return { major, minor };
}

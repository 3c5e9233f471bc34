import { posix } from "node:path";
import type { Schema } from "../../core/model/services";
import type { Clone } from "../clone";
import { findDrizzleSchema } from "./detect-drizzle";
import { findPrismaSchema } from "./detect-prisma";
import type { Package, Packages } from "./packages";

/** The schemas of the top package and of its workspace, the likeliest to be the product's first. */
export async function findSchemas(clone: Clone, treeish: string, packages: Packages): Promise<Schema[]> {
  const find = (owner: Package): Promise<Schema | null>[] =>
    [findPrismaSchema, findDrizzleSchema].map((each) => each(clone, treeish, owner, packages));
  const found = await Promise.all([packages.top, ...packages.members].flatMap(find));
  const isAside = ({ owner }: Schema): number =>
    Number(/(^|\/)(examples?|templates?|fixtures?|docs?)(\/|$)/.test(posix.relative(packages.top.folder, owner)));
  return found
    .flatMap((schema) => schema ?? [])
    .filter((schema, index, all) => all.findLastIndex(({ files }) => files[0] === schema.files[0]) === index)
    .sort((a, b) => isAside(a) - isAside(b));
}

import type { Schema } from "../core/model/services";
import { installedPrisma, type ServiceContext } from "./context";
import { sqlOfSchema } from "./drizzle-kit";
import type { Target } from "./protocol";

/** What a database must look like to match the schema. */
export async function targetOf(context: ServiceContext, schema: Schema): Promise<Target> {
  if (schema.tool === "drizzle") return { sql: await sqlOfSchema(context, schema) };
  const files = await context.workspace.clone.readFiles(context.snapshot.tree, schema.files);
  return {
    prisma: [...files].map(([path, bytes]) => ({ path, content: new TextDecoder().decode(bytes) })),
    major: installedPrisma(context, schema).major,
  };
}

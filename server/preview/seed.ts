import { posix } from "node:path";
import { stringsOf, withoutComments } from "../repository/profile/config-text";
import { readPackages } from "../repository/profile/packages";
import { joinSteps, stepsOf, stepsOfScript } from "../repository/profile/scripts";
import { mainSchemaOf, type ServiceContext } from "../services/context";

const SEED_SCRIPTS = ["db:seed", "seed"];

/**
 * The command that fills the throw-away database, to be run in the profile's root, or null. It is the change's own, since
 * a new table needs new rows. It can do nothing that the application can't.
 */
export async function seedCommand(context: ServiceContext): Promise<string | null> {
  const { clone } = context.workspace;
  const { tree, profile } = context.snapshot;
  if (!profile.database || profile.setUp?.some((command) => /\bseed\b/.test(command))) return null;
  const packages = await readPackages(clone, tree, profile.root);
  const schema = await mainSchemaOf(context);
  const owner = packages.byFolder.get(posix.normalize(schema?.owner ?? profile.root)) ?? packages.top;

  const config = schema?.tool === "prisma" && schema.config ? await clone.readFile(tree, schema.config) : null;
  const [ofPrisma = owner.prisma?.seed] = stringsOf(withoutComments(String(config ?? "")), "seed");
  if (ofPrisma) return joinSteps(stepsOf(ofPrisma, owner.folder, packages), profile.root);

  for (const each of [owner, packages.top, ...packages.members]) {
    const script = SEED_SCRIPTS.find((name) => each.scripts[name]);
    if (script) return joinSteps(stepsOfScript(each, script, packages), profile.root);
  }
  return null;
}

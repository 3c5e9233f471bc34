import { z } from "zod";
import { count, firstLine, listSome } from "../../core/base/text";
import type { Coverage } from "../../core/model/coverage";
import type { Profile } from "../../core/model/profile";
import { DATABASE_LABELS, MIGRATIONS_CHECK, type DatabaseNeed } from "../../core/model/services";
import type { Stage } from "../../core/model/stages";
import { migrateAndCompare } from "../../services/compare";
import { mainSchemaOf } from "../../services/context";
import { readHistory } from "../../services/history";
import { findRedis } from "../../services/installed-servers";
import { MigrationFailure } from "../../services/job-result";
import { templateOf, type Template } from "../../services/templates";
import { awakeNow } from "../../system/awake-clock";
import type { GateContext } from "../context";

/** How making the database goes on a base. */
export const DatabaseRecord = z.object({
  /** Such as "PostgreSQL with 3 migrations". */
  description: z.string(),
  failure: MigrationFailure.nullable(),
  /** How its migrations differ from its schema. Null if it has none, or the two can't be compared. */
  differences: z.array(z.string()).nullable(),
  incomparable: z.string().nullable(),
  durationMs: z.number(),
});
export type DatabaseRecord = z.infer<typeof DatabaseRecord>;

/** The workspace must hold the base, prepared. */
export async function recordDatabase(context: GateContext, need: DatabaseNeed): Promise<DatabaseRecord> {
  const started = awakeNow();
  const { snapshot } = context;
  const template = await templateOf(context, need);
  const { stored, failure } = template;
  const schema = await mainSchemaOf(context);
  const history = schema && (await readHistory(context, schema));
  const compared =
    stored && !failure && schema && history?.migrations.length && !(MIGRATIONS_CHECK in snapshot.profile.checks)
      ? await migrateAndCompare(context, stored, history, schema)
      : null;
  return {
    description: describe(need, template),
    failure,
    differences: compared?.differences ?? null,
    incomparable: compared?.incomparable ?? compared?.failure?.message ?? null,
    durationMs: awakeNow() - started,
  };
}

function describe({ kind, migrate }: DatabaseNeed, { stored, madeBy }: Template): string {
  const name = `${DATABASE_LABELS[kind]}${kind === "postgresql" && stored?.postgres === null ? " (embedded)" : ""}`;
  if (madeBy === null) return `${name} with no tables`;
  if (madeBy === "schema") return `${name} with the schema's tables`;
  return madeBy === "script" ? `${name} after \`${migrate}\`` : `${name} with ${count(madeBy.migrations, "migration")}`;
}

export function describeFailure({ migration, message }: MigrationFailure): string {
  const cause = firstLine(message.replace(/:\n\s*/, ": "), 200).replace(/\.$/, "");
  return migration ? `The migration ${migration} fails: ${cause}.` : `The database can't be made: ${cause}.`;
}

export function databaseRow({ description, failure, durationMs }: DatabaseRecord): Stage {
  return { name: "database", passed: !failure, found: failure ? describeFailure(failure) : description, durationMs };
}

/** The one action that would let a base's database be made. */
export function remedyFor({ message }: MigrationFailure): string {
  return /extension .* (is not available|control file)/.test(message)
    ? "Install that extension for this machine's PostgreSQL."
    : "Mend that, or make the tables with a set-up command on the project's page.";
}

/** What the services add to a project's coverage. */
export function servicesCoverage(
  { workspace, snapshot: { profile } }: GateContext,
  record: DatabaseRecord | undefined,
): Pick<Coverage, "covered" | "gaps"> {
  const covered: string[] = [];
  const gaps: Coverage["gaps"] = [];
  if (record?.failure) gaps.push({ what: describeFailure(record.failure), action: remedyFor(record.failure) });
  else if (record) covered.push(`Each check gets a fresh database, at ${addressOf(profile)}: ${record.description}.`);
  if (record?.differences)
    covered.push("A change to the schema or its migrations must apply, and leave the two alike.");
  if (record?.differences?.length)
    gaps.push({
      what: `The migrations already differ from the schema: ${listSome(
        record.differences.map((text) => text.replace(/\.$/, "")),
        2,
      )}.`,
      action: "Generate a migration that ends the difference.",
    });
  if (record?.incomparable)
    gaps.push({
      what: `The migrations can't be compared with the schema: ${firstLine(record.incomparable.replace(/:\n\s*/, ": "), 200)}`,
      action: `Give a check named ${MIGRATIONS_CHECK} on the project's page or in holdpoint.json.`,
    });
  if (profile.redis && findRedis(workspace.machine)) covered.push("Each check gets a Redis of its own.");
  else if (profile.redis)
    gaps.push({ what: "The checks get no Redis.", action: "Install redis-server on this machine." });
  return { covered, gaps };
}

function addressOf({ database }: Profile): string {
  return listSome([...Object.keys(database?.variables ?? {}), ...(database?.file ? [database.file] : [])], 3);
}

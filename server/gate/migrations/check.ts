import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { count, firstLine, listSome } from "../../core/base/text";
import { GENERATING, MIGRATIONS_CHECK as NAME, type DatabaseKind, type Schema } from "../../core/model/services";
import type { Finding } from "../../core/model/verdict";
import { migrateAndCompare } from "../../services/compare";
import { mainSchemaOf, schemasOf, type ServiceContext } from "../../services/context";
import { readHistory, type StoredHistory } from "../../services/history";
import type { JobResult, MigrationFailure } from "../../services/job-result";
import { inputsOfScript } from "../../services/template-inputs";
import { emptyDatabase, migrated, templateOf } from "../../services/templates";
import type { Baseline } from "../baseline-cache";
import { failed, notRun, passed, preexisting, type Outcome } from "../outcome";
import { firstLines } from "../output";
import { isWithin } from "../paths";
import type { TreeUnderTest } from "../tree-under-test";
import { describeFailure, remedyFor, type DatabaseRecord } from "./on-base";
import { findRisksWithRows } from "./with-rows";

export interface MigrationsResult {
  outcome: Outcome;
  findings: Finding[];
}

/** One schema that a change bears on. */
interface Touched {
  schema: Schema;
  /** The same one on the base. */
  before: Schema | null;
  /** A changed file of it. */
  file: string;
}

const MOST_DIFFERENCES = 10;
const LINES_IN_MESSAGE = 4;
const OWN_CHECK = `give a check named ${NAME}, on the project's page or in holdpoint.json`;

/** What runs the check, or null if the change bears on no schema or the project has a check of its own. */
export async function migrationsCheck(
  underTest: TreeUnderTest,
  baseline: Baseline,
): Promise<(() => Promise<MigrationsResult>) | null> {
  const { context, snapshot, touchedPaths } = underTest;
  const { checks, database, elsewhere } = snapshot.profile;
  const isDeclared = elsewhere?.includes(NAME);
  if (NAME in checks) return null;
  const onBase = { ...context, snapshot: { ...snapshot, tree: snapshot.base } };
  const command = !isDeclared && database?.migrate;
  const inputs = command ? await Promise.all([context, onBase].map((side) => inputsOfScript(side, command))) : [];
  const script = touchedPaths.find((path) => inputs.some((paths) => paths.includes(path)));
  if (script)
    return () =>
      checkByMaking(underTest, baseline.database, script, "The project's script migrates an empty database.");

  const main = await mainSchemaOf(onBase);
  const { touched, gone } = await compareSchemas(underTest, await schemasOf(onBase));
  // One that went with all its files leaves nothing to check, unless the project's database was made from it.
  const lost = gone.filter((schema) => schema === main || schema.files.some((path) => underTest.files.has(path)));
  if (touched.length + lost.length === 0) return null;
  if (isDeclared) return () => Promise.resolve(only(notRun(NAME, "Not checked here, as the project has declared.")));
  return async () => {
    underTest.announce("Checking the migrations");
    const results = lost.map(({ files: [file = ""] }) =>
      unchecked(
        file,
        `The schema in ${file} is no longer found, so no migration is checked. Put back the schema, its config and its tool, or ${OWN_CHECK}.`,
      ),
    );
    for (const each of touched) {
      const { kind, provider } = each.schema;
      if (!kind) results.push(unchecked(each.file, `Holdpoint can't start a database for ${provider}: ${OWN_CHECK}.`));
      else
        results.push(
          await checkSchema(underTest, onBase, { ...each, kind }, each.before === main ? baseline.database : undefined),
        );
    }
    const outcomes = results.map(({ outcome }) => outcome);
    const outcome = outcomes.find(({ fault }) => fault) ?? outcomes.reduce((a, b) => (a.checked ? b : a));
    return { outcome, findings: results.flatMap(({ findings }) => findings) };
  };
}

/** The tree's schemas that the change bears on, and those of the base that have no successor. */
async function compareSchemas(
  underTest: TreeUnderTest,
  earlier: readonly Schema[],
): Promise<{ touched: Touched[]; gone: Schema[] }> {
  const present = await schemasOf(underTest.context);
  const isSame = (a: Schema, b: Schema): boolean => a.tool === b.tool && a.owner === b.owner;
  const gone = earlier.filter((old) => !present.some((schema) => isSame(old, schema)));
  const touched: Touched[] = [];
  for (const schema of present) {
    let before = earlier.find((old) => isSame(old, schema)) ?? null;
    // A schema that has moved to another package still has the databases that its old migrations made.
    const moved = gone.findIndex(({ tool }) => tool === schema.tool);
    if (!before && moved !== -1) before = gone.splice(moved, 1)[0] ?? null;
    // A manifest can name another schema, with no change to either.
    const manifest = before && !isDeepStrictEqual(schema, before) && posix.join(schema.owner, "package.json");
    const file = (await changedFileOf(underTest, [schema, ...(before ? [before] : [])])) ?? manifest;
    if (file) touched.push({ schema, before, file });
  }
  return { touched, gone };
}

/** Drizzle's schema is code, so what it imports is part of it. */
async function changedFileOf(underTest: TreeUnderTest, schemas: readonly Schema[]): Promise<string | undefined> {
  const own = new Set(schemas.flatMap(({ files, config }) => [...files, config]));
  const direct = underTest.touchedPaths.find(
    (path) => own.has(path) || schemas.some(({ migrations }) => isWithin(migrations, path)),
  );
  if (direct || schemas[0]?.tool !== "drizzle") return direct;
  const imported = (await underTest.importGraph()).below(schemas[0].files);
  return underTest.touchedPaths.find((path) => imported.has(path));
}

/** With no migrations to read, all that can be asked is that the database can still be made. */
async function checkByMaking(
  underTest: TreeUnderTest,
  base: DatabaseRecord | undefined,
  file: string,
  success: string,
): Promise<MigrationsResult> {
  const { database } = underTest.snapshot.profile;
  if (!database || !base) return only(notRun(NAME, "The project keeps no migrations for this schema."));
  const { failure } = await templateOf(underTest.context, database);
  if (!failure) return only({ ...passed(NAME, success), checked: false });
  return base.failure ? stuckOnBase(file, base.failure) : only(doesNotApply(failure, "an empty database"));
}

async function checkSchema(
  underTest: TreeUnderTest,
  onBase: ServiceContext,
  { schema, before, file, kind }: Touched & { kind: DatabaseKind },
  record: DatabaseRecord | undefined,
): Promise<MigrationsResult> {
  const { context, snapshot } = underTest;
  const history = await readHistory(context, schema);
  const old = before?.kind === kind ? await readHistory(onBase, before) : null;
  const misplaced = whyMisplaced(history, old);
  if (misplaced) return only(misplaced);
  if (history.migrations.length === 0 && !old?.migrations.length)
    return checkByMaking(underTest, record, file, "The project keeps no migrations. The schema's tables can be made.");
  if (record?.failure?.migration === null && old?.migrations.length) return stuckOnBase(file, record.failure);

  const empty = await emptyDatabase(context, {
    user: "postgres",
    name: "postgres",
    ...snapshot.profile.database,
    kind,
  });
  const start = old?.migrations.length ? await migrated(onBase, empty, old) : { stored: empty, failure: null };
  const result = await migrateAndCompare(context, start.failure ? empty : start.stored, history, schema);
  if (result.failure && start.failure?.migration === result.failure.migration) return stuckOnBase(file, result.failure);
  if (result.failure)
    return only(doesNotApply(result.failure, start.failure ? "an empty database" : "the base's database"));

  const oldOnes = new Map(start.failure ? [] : old?.migrations.map((each) => [each.name, each.sql]));
  const added = history.migrations.filter((each) => !oldOnes.has(each.name));
  const skipped = added.find((each) => !result.applied.includes(each.name));
  if (skipped)
    return only(
      fault(`Drizzle would skip ${skipped.name}, which is dated before a migration that the base has.`, [
        `Delete it, with its snapshot and its entry in the journal, and run \`${GENERATING.drizzle}\` again.`,
      ]),
    );

  // Only the project's main schema has its differences on record, and Drizzle's can't be read from another tree.
  const known = async (): Promise<string[] | null> => {
    if (!before || !old || oldOnes.size === 0) return [];
    if (record) return record.differences;
    return before.tool === "prisma" ? (await migrateAndCompare(onBase, start.stored, old, before)).differences : null;
  };
  const now = new Map(history.migrations.map((each) => [each.name, each.sql]));
  const altered = [...oldOnes].flatMap(([key, sql]) => (now.get(key) === sql ? [] : key));
  const ways = [{ result, where: "the base's database" }];
  // A new database gets the old migrations as they are now, and in the order of their names.
  const isLast = history.migrations.slice(0, oldOnes.size).every((each) => oldOnes.has(each.name));
  if (altered.length > 0 || !isLast)
    ways.push({ result: await migrateAndCompare(context, empty, history, schema), where: "an empty database" });

  const risks = findRisksWithRows(added);
  for (const way of ways) {
    if (way.result.failure) return only(doesNotApply(way.result.failure, way.where));
    const { differences, incomparable } = way.result;
    const excused = differences?.length === 0 ? [] : await known();
    if (!differences && excused)
      return only(
        fault(
          "The schema can't be read, so the migrations can't be compared with it.",
          (incomparable ?? "").split("\n"),
        ),
      );
    if (!differences || !excused) {
      const why = firstLine(
        (incomparable ?? `They differ from it, and may have on the base: ${listSome(differences ?? [], 2)}`).replace(
          /:\n\s*/,
          ": ",
        ),
        300,
      );
      const { outcome, findings } = unchecked(
        file,
        `The migrations apply, but can't be held to the schema. ${why} Mend that, or ${OWN_CHECK}.`,
      );
      return { outcome, findings: [...findings, ...risks] };
    }
    const fresh = differences.filter((difference) => !excused.includes(difference));
    if (fresh.length > 0)
      return only(mismatch(schema, way, fresh, { altered, isDrifted: fresh.length < differences.length }));
  }

  const applied =
    added.length > 0
      ? `${count(added.length, "new migration")} applied to the base's database, and the result`
      : "No new migration. The base's database";
  const warnings = risks.map(({ message }) => ` ${message}`).join("");
  const outcome = result.differences?.length
    ? preexisting(
        NAME,
        `${applied} differs from the schema only as on the base.${warnings}`,
        result.differences.join("\n"),
        true,
      )
    : passed(NAME, `${applied} matches the schema.${warnings}`);
  return { outcome, findings: risks };
}

function whyMisplaced(history: StoredHistory, old: StoredHistory | null): Outcome | null {
  if (history.problem && history.problem !== old?.problem) return fault(history.problem, []);
  const [stray] = history.ignored.filter((path) => !old?.ignored.includes(path));
  if (!stray || (history.tool === "prisma" && history.migrations.length > (old?.migrations.length ?? 0))) return null;
  const remedy =
    history.tool === "prisma"
      ? "Prisma runs only TIME_NAME/migration.sql in that folder."
      : "Drizzle runs only what its journal lists. For SQL of your own, add --custom.";
  return fault(`${stray} would never be run.`, [`${remedy} Make the migration with \`${GENERATING[history.tool]}\`.`]);
}

function doesNotApply({ migration, message }: MigrationFailure, where: string): Outcome {
  return fault(
    migration ? `The migration ${migration} fails on ${where}.` : "The database can't be made.",
    message.split("\n"),
  );
}

function mismatch(
  { tool }: Schema,
  { result, where }: { result: JobResult; where: string },
  differences: string[],
  { altered, isDrifted }: { altered: string[]; isDrifted: boolean },
): Outcome {
  const sql = result.missingSql.split("\n").filter((line) => line.trim() && !line.startsWith("--"));
  const details = [
    ...(altered.length > 0
      ? [`Databases have run ${listSome(altered, 2)} already, and won't again: leave old migrations as they were.`]
      : []),
    `If you have added a migration, correct that one. If not, add one with \`${GENERATING[tool]}\`.`,
    ...(sql.length > 0
      ? [
          `${tool === "prisma" ? "This SQL is missing" : "That migration would be"}${isDrifted ? ", in part for the base's sake" : ""}:`,
          ...sql,
        ]
      : []),
  ];
  const message = `Applied to ${where}, the migrations don't give the schema. It would take these further changes:`;
  return fault(message, firstLines(differences, MOST_DIFFERENCES), differences, details);
}

/** It runs between the types and the tests, and like the types its failure hides the tests'. */
function fault(
  heading: string,
  lines: string[],
  identities = [`${heading} ${lines[0] ?? ""}`],
  advice: string[] = [],
): Outcome {
  // A verdict has only the message, so the cause begins there.
  const message = [heading, ...lines.slice(0, LINES_IN_MESSAGE)].join("\n");
  const details = [...lines.slice(LINES_IN_MESSAGE), ...advice];
  return failed(NAME, message, { stage: "types", identities, details }, [...lines, ...advice].join("\n"));
}

function stuckOnBase(file: string, failure: MigrationFailure): MigrationsResult {
  return unchecked(
    file,
    `The base's own database can't be migrated here. ${describeFailure(failure)} ${remedyFor(failure)}`,
  );
}

function unchecked(file: string, why: string): MigrationsResult {
  return { outcome: notRun(NAME, why), findings: [{ kind: "unchecked", file, line: null, message: why }] };
}

const only = (outcome: Outcome): MigrationsResult => ({ outcome, findings: [] });

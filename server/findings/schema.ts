import ts from "typescript";
import { chainOf, findAll, isScript, lineOf, shapeOf } from "../compiler/syntax/nodes";
import { firstLine } from "../core/base/text";
import type { Finding } from "../core/model/verdict";
import type { Change, ChangeSide } from "./change";
import { pairUp } from "./pairing";
import { isMigration } from "./paths";
import { isTestFile } from "./test-files";

/** A statement, a table or a column, in a form that is blind to comments and layout. */
interface Part {
  text: string;
  line: number;
}

const SQL_TOKEN = /--.*|\/\*[^]*?\*\/|'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\w+|\S/g;
const DESTROYS =
  /\bDROP (TABLE|SCHEMA|DATABASE|COLUMN)\b|^TRUNCATE\b|^DELETE FROM\b|^ALTER TABLE .*\bDROP (?!(CONSTRAINT|DEFAULT|NOT|INDEX|KEY|FOREIGN|PRIMARY|CHECK|IDENTITY|EXPRESSION)\b)/i;
const DRIZZLE_DEFINITION = /^(pg|mysql|sqlite|singlestore)(Table|Enum|View|MaterializedView|Sequence)$/;

/** A schema changed with no migration, an old migration edited, or a new one that destroys data. */
export function findSchemaChanges({ before, after, files }: Change): Finding[] {
  const findings: Finding[] = [];
  const report = (file: string, line: number | null, message: string): void =>
    void findings.push({ kind: "schema", file, line, message });
  const own = files.filter(({ path }) => !isTestFile(path));

  for (const { path, oldPath, status } of own.filter(
    ({ path, oldPath }) => isMigration(path) || isMigration(oldPath),
  )) {
    const changed = pairUp(contentOf(before, oldPath), contentOf(after, path), [({ text }) => text]);
    if (status === "added") {
      for (const { line, text } of destructiveParts(after, path))
        report(path, line, `This migration destroys data: ${firstLine(text)}`);
    } else if (status !== "modified" || changed.added.length + changed.removed.length > 0) {
      const verb = status === "modified" ? "edited" : status;
      report(
        path,
        changed.added[0]?.line ?? null,
        `An old migration was ${verb}, though databases may have run it. Add a new one instead.`,
      );
    }
  }

  if (own.some(({ path, status }) => status === "added" && isMigration(path))) return findings;
  const schemas = own.filter(({ path }) => !isMigration(path));
  const { added, removed } = pairUp(
    schemas.flatMap(({ path, oldPath }) =>
      schemaOf(before, oldPath).map(({ text }) => ({ file: path, text, line: 0 })),
    ),
    schemas.flatMap(({ path }) => schemaOf(after, path).map((part) => ({ file: path, ...part }))),
    [({ text }) => text],
  );
  for (const file of new Set([...added, ...removed].map((part) => part.file)))
    report(
      file,
      added.find((part) => part.file === file)?.line ?? null,
      "The database schema changed, and no migration was added.",
    );
  return findings;
}

function contentOf(side: ChangeSide, path: string): Part[] {
  if (!isScript(path)) return sqlStatements(side.text(path));
  return side.script(path).statements.map((node) => ({ text: shapeOf(node), line: lineOf(node) }));
}

function schemaOf(side: ChangeSide, path: string): Part[] {
  if (path.endsWith(".prisma")) return prismaFields(side.text(path));
  if (/(^|\/)(schema|structure)\.sql$|(^|\/)schemas?\/[^/]+\.sql$/.test(path)) return sqlStatements(side.text(path));
  return isScript(path) && side.text(path).includes("drizzle-orm") ? drizzleDefinitions(side.script(path)) : [];
}

export function sqlStatements(sql: string, line = 1): Part[] {
  const statements: Part[] = [];
  let open: Part | null = null;
  let counted = 0;
  for (const { 0: token, index } of sql.matchAll(SQL_TOKEN)) {
    line += sql.slice(counted, index).split("\n").length - 1;
    counted = index;
    if (/^(--|\/\*)/.test(token)) continue;
    if (token === ";") open = null;
    else if (open) open.text += ` ${token}`;
    else statements.push((open = { text: token, line }));
  }
  return statements;
}

function destructiveParts(side: ChangeSide, path: string): Part[] {
  if (/[./_]down\.sql$/.test(path)) return [];
  if (!isScript(path))
    return destructiveSql(
      side.text(path).split(/^[ \t]*--\s*(?:migrate:down|\+goose down|down migration)/im)[0] ?? "",
      1,
    );
  const goesUp = (node: ts.Node): boolean =>
    !/(^|\.)down$/.test(ts.getNameOfDeclaration(node as ts.Declaration)?.getText() ?? "");
  const script = side.script(path);
  return [
    ...findAll(script, ts.isStringLiteralLike, goesUp).flatMap((node) => destructiveSql(node.text, lineOf(node))),
    ...findAll(script, ts.isPropertyAccessExpression, goesUp)
      .filter(({ name }) => /^(drop(Table|Column|Schema)|removeColumn|truncate$)/.test(name.text))
      .map(({ name }) => ({ text: name.text, line: lineOf(name) })),
  ];
}

function destructiveSql(sql: string, firstLineNumber: number): Part[] {
  const statements = sqlStatements(sql, firstLineNumber);
  const bare = ({ text }: Part): string => text.replace(/'[^']*'/g, "''").replace(/["`]/g, "");
  // SQLite alters a table by copying it to a new one, dropping the old, and giving the new its name.
  const rebuilt = statements
    .flatMap((statement) => /^ALTER TABLE (\S+) RENAME TO (\S+)$/i.exec(bare(statement))?.[2] ?? [])
    .filter((table) =>
      statements.some((other) => /^INSERT INTO /i.test(bare(other)) && bare(other).endsWith(` ${table}`)),
    )
    // A rebuild that leaves a column behind shows only in the warning that Prisma writes above it.
    .filter(
      (table) =>
        !sql.split("\n").some((line) => line.includes("about to drop the column") && line.includes(`\`${table}\``)),
    );
  return statements.filter(
    (statement) =>
      DESTROYS.test(bare(statement)) && !rebuilt.includes(/^DROP TABLE (\S+)$/i.exec(bare(statement))?.[1] ?? ""),
  );
}

function prismaFields(schema: string): Part[] {
  let block = "";
  return schema.split("\n").flatMap((source, index) => {
    const words = source.match(/\/\/.*|"(?:[^"\\]|\\.)*"|[\w@.]+|\S/g)?.filter((word) => !word.startsWith("//")) ?? [];
    if (words.at(-1) === "{") block = words.join(" ");
    const governsTables = /^(model|enum|view) /.test(block) && words.length > 0 && words[0] !== "}";
    return governsTables ? [{ text: `${block} ${words.join(" ")}`, line: index + 1 }] : [];
  });
}

function drizzleDefinitions(script: ts.SourceFile): Part[] {
  // `$type`, `$defaultFn` and their like exist only in the client.
  const inDatabase = (node: ts.Node): string | undefined =>
    ts.isCallExpression(node) &&
    ts.isPropertyAccessExpression(node.expression) &&
    node.expression.name.text.startsWith("$")
      ? shapeOf(node.expression.expression, inDatabase)
      : undefined;
  return findAll(script, ts.isCallExpression)
    .filter(
      (call) =>
        DRIZZLE_DEFINITION.test(chainOf(call).join()) || /^(createTable|table)$/.test(chainOf(call).at(-1) ?? ""),
    )
    .flatMap(({ arguments: values }) =>
      values
        .flatMap((value): readonly ts.Node[] => (ts.isObjectLiteralExpression(value) ? value.properties : [value]))
        .map((node) => ({
          text: `${values[0] ? shapeOf(values[0]) : ""} ${shapeOf(node, inDatabase)}`,
          line: lineOf(node),
        })),
    );
}

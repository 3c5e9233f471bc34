import type { SqlQueryColumnOutput, SqlQueryInput, SqlQueryOutput } from "@prisma/schema-engine-wasm";
import type { Connection as PgConnection, FieldDef } from "pg";
import { kindOf, schemaIn, using } from "../connection";

// Prisma's WebAssembly engine can't describe a query, so the database itself is asked.

/** Prisma's name for each type, by what PostgreSQL or a SQLite column's declaration calls it. */
const TYPES: [name: string, pattern: RegExp][] = [
  ["bigint", /^(bigint|int8|oid)/],
  ["int", /^(int(eger|[24])?|smallint|tinyint|mediumint)$/],
  ["float", /^float4/],
  ["double", /^(float|double|real)/],
  ["decimal", /^(decimal|numeric|money)/],
  ["bool", /^bool/],
  ["datetime", /^(datetime|timestamp)/],
  ["date", /^date$/],
  ["time", /^time(tz)?$/],
  ["json", /^json/],
  ["bytes", /^(blob|bytea)/],
  ["uuid", /^uuid/],
  ["string", /char|text|clob|^(name|inet|cidr|xml|(var)?bit)$/],
];
/** As in `-- @param {String} $1:name? What it is`. */
const PARAMETER = /^\s*--\s*@param\s*(?:\{(\w+)\})?\s*\$(\d+)(?::(\w+)(\?)?)?[ \t]*(.*)/gm;
const WRITTEN_TYPES: Partial<Record<string, string>> = { boolean: "bool", float: "double" };

interface Description {
  parameters: { name: string; typ: string }[];
  columns: SqlQueryColumnOutput[];
}

const typeOf = (name: string): string =>
  TYPES.find(([, pattern]) => pattern.test(name.toLowerCase()))?.[0] ?? "unknown";

/** The parameters and columns of a query in `prisma/sql`, from which `prisma generate --sql` makes its types. */
export async function describeQuery(url: string, { name, source }: SqlQueryInput): Promise<SqlQueryOutput> {
  const sql = source.replace(/'[^']*'|--.*/g, (text) => (text.startsWith("'") ? "''" : ""));
  // Any table on the optional side of a join may give nulls.
  const isOptional = (table: string): boolean =>
    new RegExp(
      `\\b(RIGHT|FULL)\\s+(OUTER\\s+)?JOIN\\b|\\bLEFT\\s+(OUTER\\s+)?JOIN\\s+(\\S+\\.)?\\W?${table.replace(/\W/g, ".")}\\b`,
      "i",
    ).test(sql);
  const { parameters, columns } = await (kindOf(url) === "sqlite"
    ? inSqlite(url, source, sql, isOptional)
    : inPostgres(url, source, isOptional));
  const notes = [...source.matchAll(PARAMETER)];
  return {
    name,
    source,
    documentation: /^\s*--\s*@description\s+(.*)/m.exec(source)?.[1] ?? null,
    parameters: parameters.map((found, index) => {
      const [, type, , alias, optional, words] = notes.find((note) => Number(note[2]) === index + 1) ?? [];
      const typ = type ? (WRITTEN_TYPES[type.toLowerCase()] ?? type.toLowerCase()) : found.typ;
      return { name: alias ?? found.name, typ, nullable: Boolean(optional), documentation: words?.trim() || null };
    }),
    resultColumns: columns,
  };
}

async function inSqlite(
  url: string,
  source: string,
  sql: string,
  isOptional: (table: string) => boolean,
): Promise<Description> {
  const { default: Database } = await import("libsql");
  const database = new Database(url.slice("file:".length));
  try {
    const columns = database
      .prepare(source)
      .columns()
      .map(({ name, type, table, column }) => {
        const required = database.prepare('SELECT 1 FROM pragma_table_info(?) WHERE name = ? AND ("notnull" OR pk)');
        const nullable = !table || isOptional(table) || required.all([table, column]).length === 0;
        return { name, typ: typeOf(type ?? ""), nullable };
      });
    const marks = (sql.match(/\?\d*|[:@$]\w+/g) ?? []).filter(
      (mark, at, all) => mark === "?" || all.indexOf(mark) === at,
    );
    return {
      columns,
      parameters: marks.map((mark, at) => ({
        name: /^.[a-z]/i.test(mark) ? mark.slice(1) : `_${at + 1}`,
        typ: "unknown",
      })),
    };
  } finally {
    database.close();
  }
}

async function inPostgres(url: string, text: string, isOptional: (table: string) => boolean): Promise<Description> {
  const { default: pg } = await import("pg");
  const client = new pg.Client({ connectionString: url, options: `-c search_path=${schemaIn(url)}` });
  let fields: FieldDef[] = [];
  let oids: number[] = [];
  await client.connect();
  await new Promise<void>((resolve, reject) => {
    const describing = {
      submit(connection: PgConnection): void {
        connection.once("parameterDescription", (said: { dataTypeIDs: number[] }) => (oids = said.dataTypeIDs));
        connection.parse({ name: "", text, types: [] }, false);
        connection.describe({ type: "S", name: "" }, false);
        connection.sync();
      },
      handleRowDescription: (said: { fields: FieldDef[] }) => (fields = said.fields),
      handleReadyForQuery: resolve,
      handleError: reject,
    };
    client.query(describing);
  }).finally(() => client.end());

  return using(url, async (database) => {
    const named = async (oid: number): Promise<string> => {
      const [row] = await database.query("SELECT typname, typtype FROM pg_type WHERE oid = $1", [oid]);
      const name = String(row?.typname);
      if (row?.typtype === "e") return name;
      return name.startsWith("_") ? `${typeOf(name.slice(1))}-array` : typeOf(name);
    };
    const described: Description = { parameters: [], columns: [] };
    for (const [at, oid] of oids.entries()) described.parameters.push({ name: `_${at + 1}`, typ: await named(oid) });
    for (const { name, dataTypeID, tableID, columnID } of fields) {
      const [required] = await database.query(
        "SELECT relname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attrelid = $1 AND attnum = $2 AND attnotnull",
        [tableID, columnID],
      );
      const nullable = !required || isOptional(String(required.relname));
      described.columns.push({ name, typ: await named(dataTypeID), nullable });
    }
    return described;
  });
}

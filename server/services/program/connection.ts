import type { DatabaseKind } from "../../core/model/services";

export type Row = Record<string, unknown>;

/** One connection to either kind of database. */
export interface Connection {
  kind: DatabaseKind;
  /** `values` are for `$1`, `$2` and so on, each used once and in order. */
  query(sql: string, values?: (string | number)[]): Promise<Row[]>;
  /** Any number of statements. */
  script(sql: string): Promise<void>;
  close(): Promise<void>;
}

export const kindOf = (url: string): DatabaseKind => (url.startsWith("file:") ? "sqlite" : "postgresql");
export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Prisma's URLs can name a schema. */
export const schemaIn = (url: string): string => new URL(url).searchParams.get("schema") ?? "public";

export async function connect(url: string): Promise<Connection> {
  return kindOf(url) === "sqlite" ? openSqlite(url) : openPostgres(url);
}

export async function using<T>(url: string, work: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = await connect(url);
  try {
    return await work(connection);
  } finally {
    await connection.close();
  }
}

export function withDatabase(url: string, name: string): string {
  const other = new URL(url);
  other.pathname = `/${name}`;
  return other.href;
}

async function openPostgres(url: string): Promise<Connection> {
  const { default: pg } = await import("pg");
  const client = new pg.Client(url);
  client.on("error", () => undefined);
  await client.connect();
  const schema = quoted(schemaIn(url));
  if (schemaIn(url) !== "public")
    await client.query(`CREATE SCHEMA IF NOT EXISTS ${schema}; SET search_path = ${schema}`);
  return {
    kind: "postgresql",
    query: async (sql, values) => (await client.query<Row>(sql, values)).rows,
    async script(sql) {
      await client.query(sql);
    },
    close: () => client.end(),
  };
}

async function openSqlite(url: string): Promise<Connection> {
  const { createClient } = await import("@libsql/client/sqlite3");
  const client = createClient({ url });
  return {
    kind: "sqlite",
    query: async (sql, args = []) => (await client.execute({ sql: sql.replace(/\$\d+/g, "?"), args })).rows,
    script: (sql) => client.executeMultiple(sql),
    close: () => Promise.resolve(client.close()),
  };
}

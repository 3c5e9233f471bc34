import type { DatabaseKind, DatabaseNeed, RedisNeed, Schema } from "../core/model/services";

/** What Holdpoint tells its program in the sandbox. That program loads none of Holdpoint's other code. */

export interface Migration {
  name: string;
  sql: string;
  /** Drizzle's time for it, by which alone it tells whether a database has it. */
  when?: number;
}

export interface History {
  tool: Schema["tool"];
  ledger?: Schema["ledger"];
  /** Whether the tool sends a script's statements one by one, and so outside a transaction. */
  splits?: boolean;
  migrations: Migration[];
}

export const splitsScripts = ({ major, minor }: { major: number; minor: number }): boolean =>
  major > 7 || (major === 7 && minor >= 4);

export interface SchemaFile {
  path: string;
  content: string;
}

/** The words that start one of the machine's PostgreSQL programs, but for its name. Null means PGlite. */
export type PostgresPrograms = { prefix: string[]; folder: string } | null;

/** A stopped database in a folder. */
export interface Stored {
  kind: DatabaseKind;
  postgres: PostgresPrograms;
  user: string;
  name: string;
  schema?: string;
  folder: string;
  /** The folder of a database with nothing in it. */
  empty: string;
}

/** Makes an empty database in `stored.folder`. */
export interface CreateJob {
  job: "create";
  stored: Stored;
}

/** What a database is to match: Prisma's schema, or the SQL that makes the schema from nothing. */
export type Target = { prisma: SchemaFile[]; major: number } | { sql: string };

/** Brings a copy of a database up to date. */
export interface MigrateJob {
  job: "migrate";
  from: Stored;
  history: History;
  /** For a project with no migrations. */
  push?: Target;
  compare?: Target;
  saveTo?: string;
}

export interface RunJob {
  /** Whether no other program shares the command's loopback and its memory-backed folder. */
  isAlone: boolean;
  /** Whether a command that is alone gets the ports that the project names. */
  ownPorts: boolean;
  /** `file` is absolute here. */
  database?: { need: DatabaseNeed; from: Stored; saveTo?: string };
  redis?: { need: RedisNeed; program: string };
  /** A file to write these variables to, and those of the services. */
  envFile?: { path: string; names: string[] };
  /** The variables whose Prisma engines are to be stood in for. */
  engines: string[];
}

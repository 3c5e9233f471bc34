import { z } from "zod";

export const DatabaseKind = z.enum(["postgresql", "sqlite"]);
export type DatabaseKind = z.infer<typeof DatabaseKind>;

export const DATABASE_LABELS: Record<DatabaseKind, string> = { postgresql: "PostgreSQL", sqlite: "SQLite" };

/** What a variable holds. `path` is a SQLite file without "file:", and `shadow` the URL of a second, empty database. */
export const AddressPart = z.enum(["url", "path", "shadow", "host", "port", "user", "password", "name"]);
export type AddressPart = z.infer<typeof AddressPart>;

export const SchemaTool = z.enum(["prisma", "drizzle"]);
export type SchemaTool = z.infer<typeof SchemaTool>;

const Variables = z.record(z.string(), AddressPart);

export const DatabaseNeed = z.object({
  kind: DatabaseKind,
  variables: Variables,
  /** The tool whose schema it has, and the folder of that schema's package. */
  tool: SchemaTool.optional(),
  owner: z.string().optional(),
  /** As the project's own files give them, for code that has them written in. */
  user: z.string(),
  name: z.string(),
  /** Zero is any that is free. */
  port: z.number(),
  /** PostgreSQL's schema, which Prisma reads from the URL. */
  schema: z.string().optional(),
  /** A SQLite file that the project names outright, from the repository's root. */
  file: z.string().optional(),
  /** The project's own command for migrating it, if it has no schema of Prisma's or Drizzle's. */
  migrate: z.string().optional(),
});
export type DatabaseNeed = z.infer<typeof DatabaseNeed>;

export const RedisNeed = z.object({ variables: Variables, port: z.number() });
export type RedisNeed = z.infer<typeof RedisNeed>;

/** The services that a commit's checks need. A stored profile may lack any of it. */
export const ServiceNeeds = z.object({
  database: DatabaseNeed.optional(),
  redis: RedisNeed.optional(),
  /** Those that Holdpoint doesn't start. */
  otherServices: z.array(z.object({ name: z.string(), port: z.number() })).optional(),
  /** Files such as `.env.example`, whose values serve where a variable only has to exist. */
  exampleFiles: z.array(z.string()).optional(),
  /** An uncommitted `.env` that the project's scripts can't start without. It is written for each command. */
  envFile: z.string().optional(),
  /** Whether its build tools fetch the stylesheets of web fonts. */
  webFonts: z.boolean().optional(),
});
export type ServiceNeeds = z.infer<typeof ServiceNeeds>;

/** What people call each of those fields. */
export const SERVICE_NAMES: Record<string, string> = {
  database: "the database",
  redis: "Redis",
  otherServices: "the other services",
  exampleFiles: "the example variables",
  envFile: "the file of example variables",
  webFonts: "the web fonts",
};

/** The command by which each tool writes a migration. */
export const GENERATING: Record<SchemaTool, string> = {
  prisma: "npx prisma migrate dev --create-only --name NAME",
  drizzle: "npx drizzle-kit generate",
};

/** The gate's check of a database's migrations. A project's own check of this name replaces it. */
export const MIGRATIONS_CHECK = "migrations";

/** A database's schema as one tree has it. Paths are from the repository's root. */
export interface Schema {
  tool: SchemaTool;
  /** The folder of its package. */
  owner: string;
  /** As the tool names it, such as "mysql". */
  provider: string;
  /** Null if Holdpoint has no such database. */
  kind: DatabaseKind | null;
  /** Prisma's has the datasource first. */
  files: string[];
  config: string | null;
  /** The folder of its migrations, which may not exist yet. */
  migrations: string;
  /** Where Drizzle records them, if the config says. */
  ledger?: { schema?: string; table?: string };
  /** The variables that its address is read from. */
  variables: string[];
  /** An address that is written out. That of a SQLite file is its path. */
  address: string | null;
}

import { resolve } from "node:path";
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils";
import { kindOf } from "../connection";

export const DATASOURCE = /^[ \t]*datasource\s+\w+\s*\{[^}]*\}/m;

/** What a schema before Prisma 7 gives for `key`, such as `url`. */
export function urlIn(schema: string, key: string, env: Record<string, string | undefined>): string | undefined {
  const [, variable, text] =
    new RegExp(`^\\s*${key}\\s*=\\s*(env\\(\\s*)?"([^"]*)"`, "m").exec(DATASOURCE.exec(schema)?.[0] ?? "") ?? [];
  return variable ? env[text ?? ""] : text;
}

/** A SQLite file is named from `folder`, and libsql takes none of Prisma's parameters. */
export function absoluteUrl(url: string, folder: string): string {
  return kindOf(url) === "sqlite" ? `file:${resolve(folder, url.replace(/^file:(\/\/)?|\?.*/g, ""))}` : url;
}

export async function adapterFor(url: string): Promise<SqlDriverAdapter> {
  if (kindOf(url) === "postgresql") return (await import("./pg-adapter")).pgAdapter(url);
  const { PrismaLibSql } = await import("@prisma/adapter-libsql");
  // This is how the native engine stores a time.
  return new PrismaLibSql({ url }, { timestampFormat: "unixepoch-ms" }).connect();
}

import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { kindOf, using, withDatabase } from "./connection";

/** Lends the URL of an empty database beside the one at `url`. */
export async function withShadow<T>(url: string, work: (shadow: string) => Promise<T>): Promise<T> {
  if (kindOf(url) === "sqlite") {
    const folder = mkdtempSync(join(tmpdir(), "shadow-"));
    return work(`file:${join(folder, "shadow.db")}`).finally(() => rmSync(folder, { recursive: true, force: true }));
  }
  const name = `shadow_${randomBytes(6).toString("hex")}`;
  await using(url, (database) => database.script(`CREATE DATABASE ${name} TEMPLATE template0`));
  try {
    return await work(withDatabase(url, name));
  } finally {
    await using(url, (database) => database.script(`DROP DATABASE ${name}`)).catch(() => undefined);
  }
}

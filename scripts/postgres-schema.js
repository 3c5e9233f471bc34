import { readFileSync } from "node:fs";

const read = (name) => readFileSync(new URL(`../prisma/${name}`, import.meta.url), "utf8");

/** Prisma fixes the provider in the schema's header, so the shared models are put under a second one. */
export function postgresSchema() {
  const shared = read("schema.prisma");
  return `${read("postgres.prisma")}\n${shared.slice(shared.search(/^(\/\/\/|model) /m))}`;
}

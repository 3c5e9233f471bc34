import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { CreateJob, MigrateJob, RunJob } from "../protocol";

// Each part is loaded when it is needed, since `run` stands before every command of a project with a database.

async function main([verb, argument = "", ...rest]: string[]): Promise<void> {
  if (verb === "run") return (await import("./run")).run(JSON.parse(argument) as RunJob, rest, import.meta.url);
  if (verb === "engine") return (await import("./prisma/schema-engine")).serveEngine([argument, ...rest]);
  const job = JSON.parse(readFileSync(argument, "utf8")) as CreateJob | MigrateJob;
  const { create, migrate } = await import("./jobs");
  const result = await (job.job === "create" ? create(job) : migrate(job));
  process.stdout.write(`\n${JSON.stringify(result)}`, () => process.exit(0));
}

export function loadQueryEngine(): Promise<typeof import("./prisma/query-engine")> {
  return import("./prisma/query-engine");
}

// A project's own process imports this file too, for the query engine.
if (process.argv[1] === fileURLToPath(import.meta.url)) void main(process.argv.slice(2));

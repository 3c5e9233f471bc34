import { listSome } from "../../../core/base/text";
import type { Profile } from "../../../core/model/profile";
import { DATABASE_LABELS, GENERATING } from "../../../core/model/services";

const ANSWERING =
  "If drizzle-kit asks whether something was renamed, answer through a terminal. This picks its second choice: " +
  `(sleep 8; printf '\\e[B'; sleep 1; printf '\\r'; sleep 3) | script -qc '${GENERATING.drizzle}' /dev/null`;

/** What the agent is told of the database that its commands get. */
export function describeDatabase({ database }: Profile): string[] {
  if (!database) return [];
  const { kind, variables, file, tool, owner = "." } = database;
  const where = listSome([...Object.keys(variables).map((name) => `$${name}`), ...(file ? [file] : [])]);
  const state = tool || database.migrate ? "migrated" : "empty";
  return [
    `Each check and each command gets a fresh ${DATABASE_LABELS[kind]} database, ${state}, at ${where}. Its rows last only for that command.`,
    ...(tool
      ? [
          `If the project keeps migrations, a change to the schema needs one. Make it with \`${GENERATING[tool]}\`${owner === "." ? "" : ` in ${owner}`}.`,
        ]
      : []),
    ...(tool === "drizzle" ? [ANSWERING] : []),
  ];
}

import type { Finding } from "../../core/model/verdict";
import { sqlStatements } from "../../findings/schema";
import type { StoredMigration } from "../../services/history";

// The databases that a check migrates have no rows, so this reads the SQL. Its tokens come with a space between each two.

const NAME = String.raw`(?:\S+ \. )?("[^"]*"|\`[^\`]*\`|\w+)`;
const pattern = (source: string): RegExp => new RegExp(source.replaceAll("NAME_", NAME), "i");
const CREATE = pattern(String.raw`^CREATE (?:\w+ )?TABLE (?:IF NOT EXISTS )?NAME_(?: \( (.*) \))?`);
const ALTER = pattern(String.raw`^ALTER TABLE (?:IF EXISTS )?(?:ONLY )?NAME_ (.*)`);
const ADD = pattern(
  String.raw`^ADD (?!CONSTRAINT\b|UNIQUE\b|PRIMARY\b|FOREIGN\b|CHECK\b)(?:COLUMN )?(?:IF NOT EXISTS )?NAME_ (.*)`,
);
const REQUIRE = pattern(String.raw`^ALTER (?:COLUMN )?NAME_ SET NOT NULL`);
const UNIQUE = /^ADD (?:CONSTRAINT \S+ )?(?:UNIQUE|PRIMARY KEY) \( (.*?) \)/i;
const UNIQUE_INDEX = pattern(String.raw`^CREATE UNIQUE INDEX .*?\bON (?:ONLY )?NAME_ (?:USING \w+ )?\( (.*) \)`);
const COPY = pattern(String.raw`^INSERT INTO NAME_ \( (.*?) \) SELECT .* FROM NAME_$`);
const CHANGE_ROWS = pattern(String.raw`^(UPDATE|DELETE FROM|TRUNCATE(?: TABLE)?) NAME_(.*)`);

const bare = (name = ""): string => name.replace(/["`]/g, "");
const needsValue = (definition: string): boolean =>
  /(?<!IS )\bNOT NULL\b|\bPRIMARY KEY\b/i.test(definition) &&
  !/\b(DEFAULT|GENERATED|\w*SERIAL|AUTOINCREMENT)\b/i.test(definition);

/** The statements of new migrations that pass on an empty table, and would fail on one with rows. */
export function findRisksWithRows(migrations: readonly Pick<StoredMigration, "path" | "sql">[]): Finding[] {
  const tables = new Tables();
  return migrations.flatMap(({ path, sql }) =>
    sqlStatements(sql).flatMap(({ text, line }) =>
      tables.risksOf(text).map((message): Finding => ({ kind: "schema", file: path, line, message })),
    ),
  );
}

/** What the statements so far have done to the tables. */
class Tables {
  /** The tables that are new or were emptied, with the definitions of their columns. */
  private readonly empty = new Map<string, string[]>();
  /** As "table.column": those that are null in every row, and those that an UPDATE has seen to. */
  private readonly blank = new Set<string>();
  private readonly filled = new Set<string>();
  /** SQLite's rebuilt tables get their old indexes again. */
  private readonly rebuilt = new Set<string>();

  risksOf(statement: string): string[] {
    const created = CREATE.exec(statement);
    if (created) this.empty.set(bare(created[1]), listed(created[2] ?? ""));
    const [, verb = "", changed, rest = ""] = CHANGE_ROWS.exec(statement) ?? [];
    if (/^UPDATE/i.test(verb))
      for (const [, column] of rest.matchAll(/(\S+) =/g)) this.fill(`${bare(changed)}.${bare(column)}`);
    else if (changed && !/\bWHERE\b/i.test(rest)) this.empty.set(bare(changed), []);

    const copy = COPY.exec(statement);
    if (copy) return this.risksOfCopy(bare(copy[1]), listed(copy[2] ?? "").map(bare), bare(copy[3]));
    const index = UNIQUE_INDEX.exec(statement);
    if (index) return this.risksOfUnique(bare(index[1]), index[2] ?? "");
    const [, table, actions = ""] = ALTER.exec(statement) ?? [];
    return table && !this.empty.has(bare(table))
      ? listed(actions).flatMap((action) => this.risksOfAction(bare(table), action))
      : [];
  }

  private fill(column: string): void {
    this.blank.delete(column);
    this.filled.add(column);
  }

  private risksOfAction(table: string, action: string): string[] {
    const [, added, definition = ""] = ADD.exec(action) ?? [];
    if (added && needsValue(definition)) return [lacksValue(table, bare(added))];
    if (added && !/\b(DEFAULT|GENERATED|\w*SERIAL)\b/i.test(definition)) this.blank.add(`${table}.${bare(added)}`);
    const unique = UNIQUE.exec(action)?.[1];
    if (unique) return this.risksOfUnique(table, unique);
    const required = REQUIRE.exec(action)?.[1];
    if (!required || this.filled.has(`${table}.${bare(required)}`)) return [];
    return [`This fails if a row of ${table} has no ${bare(required)}: fill those in with an UPDATE first.`];
  }

  private risksOfUnique(table: string, list: string): string[] {
    const columns = listed(list).map(bare);
    const isSeenTo = (column: string): boolean =>
      this.blank.has(`${table}.${column}`) || this.filled.has(`${table}.${column}`);
    if (this.empty.has(table) || this.rebuilt.has(table) || columns.some(isSeenTo)) return [];
    return [`This fails if two rows of ${table} have the same ${columns.join(" and ")}.`];
  }

  /** SQLite alters a table by copying its rows to a new one. */
  private risksOfCopy(target: string, copied: string[], source: string): string[] {
    if (this.empty.has(source)) return [];
    this.rebuilt.add(source);
    return (this.empty.get(target) ?? []).flatMap((definition) => {
      const column = bare(definition.split(" ")[0]);
      const isColumn = !/^(CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK) /i.test(definition);
      return isColumn && needsValue(definition) && !copied.includes(column) ? lacksValue(source, column) : [];
    });
  }
}

function lacksValue(table: string, column: string): string {
  return `This fails if ${table} has rows, since ${column} is required and has no default. Give it one, or add it as optional and fill it in first.`;
}

/** Splits at the commas that no brackets or quotes enclose. */
function listed(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const token of text.match(/'[^']*'|"[^"]*"|[^]/g) ?? []) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "," && depth === 0) items.push("");
    else items[items.length - 1] += token;
  }
  return items.map((item) => item.trim());
}

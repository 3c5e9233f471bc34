import type { Connection } from "./connection";

// Names of constraints and indexes are left out: a renamed table keeps the old ones, and works the same.
const POSTGRES = `
  WITH tables AS (
    SELECT c.oid, c.relkind, c.oid::regclass::text AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)' AND c.relname <> $1
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e'))
  SELECT 'table ' || name AS thing, '' AS definition, '' AS own_name FROM tables
  UNION ALL
  SELECT 'column ' || name || '.' || quote_ident(attname),
    concat_ws(' ', format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END,
      CASE WHEN attidentity <> '' THEN 'IDENTITY' END,
      CASE WHEN attgenerated <> '' THEN 'GENERATED ' ELSE 'DEFAULT ' END
        || regexp_replace(pg_get_expr(adbin, adrelid), '^nextval\\(.*', 'nextval')), ''
    FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  UNION ALL
  SELECT 'constraint on ' || name || ': ' || pg_get_constraintdef(c.oid), '', conname::text
    FROM tables JOIN pg_constraint c ON conrelid = tables.oid AND contype IN ('p', 'u', 'f', 'c')
  UNION ALL
  SELECT CASE WHEN indisunique THEN 'unique ' ELSE '' END || 'index on ' || name
      || substring(pg_get_indexdef(indexrelid) FROM ' USING .*'), '', (SELECT relname::text FROM pg_class WHERE oid = indexrelid)
    FROM tables JOIN pg_index ON indrelid = tables.oid
    WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
  UNION ALL
  SELECT 'enum ' || enumtypid::regtype::text, string_agg(enumlabel::text, ', ' ORDER BY enumlabel), '' FROM pg_enum GROUP BY enumtypid`;

const SQLITE = `
  WITH tables AS (
    SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND name <> $1)
  SELECT 'table ' || name AS thing, '' AS definition, '' AS own_name FROM tables
  UNION ALL
  SELECT 'column ' || t.name || '.' || c.name,
    lower(c.type) || iif(c."notnull", ' NOT NULL', '') || iif(c.pk, ' PRIMARY KEY', '') || coalesce(' DEFAULT ' || c.dflt_value, ''), ''
    FROM tables t, pragma_table_xinfo(t.name) c
  UNION ALL
  SELECT 'foreign key ' || t.name || '.' || k."from" || ' to ' || k."table", '', '' FROM tables t, pragma_foreign_key_list(t.name) k
  UNION ALL
  SELECT iif(i."unique", 'unique ', '') || 'index on ' || t.name || ' ('
      || coalesce((SELECT group_concat(coalesce(name, '?'), ', ') FROM pragma_index_info(i.name)), '') || ')', '', i.name
    FROM tables t, pragma_index_list(t.name) i WHERE i.origin <> 'pk'`;

export type Catalog = Map<string, { definition: string; ownName: string }>;

/** A database's tables, columns, constraints, indexes and enums, but for the table `ledger`. */
export async function readCatalog(database: Connection, ledger: string): Promise<Catalog> {
  const rows = await database.query(database.kind === "sqlite" ? SQLITE : POSTGRES, [ledger]);
  return new Map(
    rows.map((row) => [String(row.thing), { definition: String(row.definition), ownName: String(row.own_name) }]),
  );
}

/** One sentence for each difference. An index or a check that `isDeliberate` may be in the database alone. */
export function differencesBetween(
  actual: Catalog,
  wanted: Catalog,
  isDeliberate: (name: string) => boolean,
): string[] {
  const things = [...new Set([...wanted.keys(), ...actual.keys()])].sort();
  return things.flatMap((thing) => {
    const [is, should] = [actual.get(thing), wanted.get(thing)];
    const described = (definition: string): string => (definition ? `${thing} (${definition})` : thing);
    if (is && should)
      return is.definition === should.definition
        ? []
        : `The ${thing} is ${is.definition} after the migrations, and ${should.definition} in the schema.`;
    if (should) return `The schema has the ${described(should.definition)}, and the migrations don't make it.`;
    if (!is || (is.ownName && isDeliberate(is.ownName))) return [];
    return `The migrations leave the ${described(is.definition)}, which the schema lacks.`;
  });
}

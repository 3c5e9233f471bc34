import {
  ColumnTypeEnum as Type,
  DriverAdapterError,
  type ColumnType,
  type SqlDriverAdapter,
  type SqlQuery,
  type SqlQueryable,
} from "@prisma/driver-adapter-utils";
import pg from "pg";
import { quoted, schemaIn } from "../connection";

// Prisma's own adapter for pg refuses the catalog's types, which the schema engine reads.

type Reader = (text: string) => unknown;
const asText: Reader = (text) => text;
const asTimestamp: Reader = (text) => `${text.replace(" ", "T").replace(/[+-]\d\d(:\d\d)?$/, "")}+00:00`;

/** The oids of a type and of its array, with what Prisma calls each. Any other type is text. */
const TYPES: [oid: number, arrayOid: number, type: ColumnType, arrayType: ColumnType, read: Reader][] = [
  [16, 1000, Type.Boolean, Type.BooleanArray, (text) => text === "t"],
  [17, 1001, Type.Bytes, Type.BytesArray, (text) => [...Buffer.from(text.slice(2), "hex")]],
  [18, 1002, Type.Character, Type.CharacterArray, asText],
  [19, 1003, Type.Text, Type.TextArray, asText],
  [20, 1016, Type.Int64, Type.Int64Array, asText],
  [21, 1005, Type.Int32, Type.Int32Array, Number],
  [23, 1007, Type.Int32, Type.Int32Array, Number],
  [25, 1009, Type.Text, Type.TextArray, asText],
  [26, 1028, Type.Int64, Type.Int64Array, asText],
  [114, 199, Type.Json, Type.JsonArray, asText],
  [700, 1021, Type.Float, Type.FloatArray, Number],
  [701, 1022, Type.Double, Type.DoubleArray, Number],
  [790, 791, Type.Numeric, Type.NumericArray, (text) => text.replace(/[$,]/g, "")],
  [869, 1041, Type.Text, Type.TextArray, asText],
  [1042, 1014, Type.Text, Type.TextArray, asText],
  [1043, 1015, Type.Text, Type.TextArray, asText],
  [1082, 1182, Type.Date, Type.DateArray, asText],
  [1083, 1183, Type.Time, Type.TimeArray, asText],
  [1114, 1115, Type.DateTime, Type.DateTimeArray, asTimestamp],
  [1184, 1185, Type.DateTime, Type.DateTimeArray, asTimestamp],
  [1266, 1270, Type.Time, Type.TimeArray, (text) => text.replace(/[+-].*/, "")],
  [1700, 1231, Type.Numeric, Type.NumericArray, asText],
  [2950, 2951, Type.Uuid, Type.UuidArray, asText],
  [3802, 3807, Type.Json, Type.JsonArray, asText],
];
const TEXT_ARRAY: number = 1009;
const readArray = pg.types.getTypeParser(TEXT_ARRAY) as (text: string) => (string | null)[];
const BY_OID = new Map(
  TYPES.flatMap(([oid, arrayOid, type, arrayType, read]): [number, { type: ColumnType; read: Reader }][] => [
    [oid, { type, read }],
    [arrayOid, { type: arrayType, read: (text) => readArray(text).map((item) => (item === null ? null : read(item))) }],
  ]),
);
const types = { getTypeParser: (oid: number) => BY_OID.get(oid)?.read ?? asText };

/** An engine gives bytes as Base64, and a time of day with a date. */
function valueOf(value: unknown, type: SqlQuery["argTypes"][number] | undefined): unknown {
  if (Array.isArray(value) && type?.arity !== "scalar") return value.map((item) => valueOf(item, type));
  if (typeof value !== "string") return value instanceof Uint8Array ? Buffer.from(value) : value;
  if (type?.scalarType === "bytes") return Buffer.from(value, "base64");
  return type?.scalarType === "datetime" && /^TIME(TZ)?$/.test(type.dbType ?? "") ? value.replace(/.*T/, "") : value;
}

function queryable(client: pg.Pool | pg.PoolClient): SqlQueryable {
  const send = async ({ sql, args, argTypes }: SqlQuery): Promise<pg.QueryArrayResult> => {
    const values = args.map((value, index) => valueOf(value, argTypes[index]));
    try {
      return await client.query({ text: sql, values, rowMode: "array", types });
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) throw error;
      const { code = "", severity = "ERROR", message, detail, column, hint } = error;
      throw new DriverAdapterError({ kind: "postgres", code, severity, message, detail, column, hint });
    }
  };
  return {
    provider: "postgres",
    adapterName: "@prisma/adapter-pg",
    executeRaw: async (query) => (await send(query)).rowCount ?? 0,
    async queryRaw(query) {
      const { fields, rows } = await send(query);
      const columnTypes = fields.map(({ dataTypeID }) => BY_OID.get(dataTypeID)?.type ?? Type.Text);
      return { columnNames: fields.map(({ name }) => name), columnTypes, rows };
    },
  };
}

export function pgAdapter(url: string): SqlDriverAdapter {
  const schemaName = schemaIn(url);
  const options = schemaName === "public" ? undefined : `-c search_path=${quoted(schemaName)}`;
  const pool = new pg.Pool({ connectionString: url, options, allowExitOnIdle: true });
  pool.on("error", () => undefined);
  return {
    ...queryable(pool),
    async executeScript(sql) {
      await pool.query(sql);
    },
    async startTransaction(isolation) {
      const client = await pool.connect();
      await client.query(isolation ? `BEGIN ISOLATION LEVEL ${isolation}` : "BEGIN");
      // The engine itself sends COMMIT or ROLLBACK first.
      const release = (): Promise<void> => Promise.resolve(client.release());
      return { ...queryable(client), options: { usePhantomQuery: false }, commit: release, rollback: release };
    },
    getConnectionInfo: () => ({ schemaName, supportsRelationJoins: true }),
    dispose: () => (pool.ending ? Promise.resolve() : pool.end()),
  };
}

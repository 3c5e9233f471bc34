import { posix } from "node:path";
import type {
  AddressPart,
  DatabaseKind,
  DatabaseNeed,
  RedisNeed,
  Schema,
  ServiceNeeds,
} from "../../core/model/services";
import { readComposeServices, type ComposeService } from "./compose-files";
import type { Detection } from "./detection";
import { envFilesIn, readVariables } from "./env-files";
import { dependenciesOf, type Packages } from "./packages";
import { findSchemas } from "./schemas";
import { joinSteps, stepsOf } from "./scripts";

const DRIVERS = {
  postgresql: /^(pg|postgres|pg-promise|slonik|pg-boss|graphile-worker|@mikro-orm\/postgresql|@prisma\/client)$/,
  sqlite: /^(better-sqlite3|sqlite3|libsql|@libsql\/client)$/,
  redis: /^(redis|ioredis|iovalkey|bull|bullmq|bee-queue|@redis\/client|@keyv\/redis|@fastify\/redis)$/,
};
const POSTGRES_URL = /^postgres(ql)?:\/\//;
const SQLITE_FILE = /^(file:.+|[^:]+\.(db|sqlite3?))$/;
const DATABASE_WORD = /(^|_)(DATABASE|DB|POSTGRES(QL)?|PG|PRISMA|SQLITE|TURSO|DIRECT)(_|$)|^PG[A-Z]+$/;
const MIGRATING = [/^((db|typeorm|knex)[:-])?migrat(e|ions?)[:-](run|up|latest)$/, /^(db[:-])?migrate([:-]db)?$/];
const NEEDS_ENV_FILE = /\benv-cmd\b|--env-file[= ](\.\/)?\.env(\s|$)/;
/** A script that starts a server of its own needs that server's port. */
const OWN_POSTGRES = /\b(pglite-server|pg_ctl|prisma dev)\b/;
const PARTS: [AddressPart, RegExp][] = [
  ["host", /HOST(NAME)?$/],
  ["port", /PORT$/],
  ["user", /USER(NAME)?$/],
  ["password", /PASS(WORD)?$/],
  ["name", /(_NAME|.DATABASE|_DB)$/],
];

/** Each is known by a compose file's image, a URL's scheme or a schema's provider. */
const OTHERS: [name: string, port: number, sign: RegExp][] = [
  ["MySQL", 3306, /mysql|mariadb/],
  ["MongoDB", 27017, /mongo(db)?(\+srv)?$/],
  ["SQL Server", 1433, /mssql|sqlserver/],
  ["CockroachDB", 26257, /cockroach/],
  ["Elasticsearch", 9200, /elasticsearch|opensearch/],
  ["RabbitMQ", 5672, /rabbitmq|^amqps?$/],
  ["Kafka", 9092, /kafka|redpanda/],
  ["NATS", 4222, /nats$/],
  ["ClickHouse", 8123, /clickhouse/],
  ["MinIO", 9000, /minio/],
  ["LocalStack", 4566, /localstack/],
  ["Meilisearch", 7700, /meilisearch/],
  ["Memcached", 11211, /memcached/],
  ["a mail server", 1025, /mailhog|mailpit|maildev/],
];

interface Signs {
  /** The variables of the env files and the compose files. */
  values: Record<string, string>;
  compose: ComposeService[];
  uses: (driver: keyof typeof DRIVERS) => boolean;
  /** The text of every package's scripts. */
  scripts: string;
}

export async function detectServices({ clone, commit, packages }: Detection): Promise<ServiceNeeds> {
  const { paths, top, members } = packages;
  const schemas = await findSchemas(clone, commit, packages);
  const schema = schemas.find(({ kind }) => kind);
  const apps = members.map(({ folder }) => folder).filter((folder) => !/(^|\/)(examples?|templates?)\//.test(folder));
  const { examples, inUse } = envFilesIn(paths, [...apps, ".", top.folder]);
  const inFiles = await readVariables(clone, commit, [...examples, ...inUse]);
  const compose = await readComposeServices(clone, commit, paths, top.folder, inFiles);
  const ofOwnServices = compose.flatMap(({ image, environment }) => (image ? [] : Object.entries(environment)));
  const installed = [top, ...members].flatMap((owner) => Object.keys(dependenciesOf(owner)));
  const signs: Signs = {
    values: { ...Object.fromEntries(ofOwnServices), ...inFiles },
    compose,
    uses: (driver) => installed.some((name) => DRIVERS[driver].test(name)),
    scripts: [top, ...members].flatMap((owner) => Object.values(owner.scripts)).join("\n"),
  };
  const kind = schema?.kind ?? (schemas.length === 0 ? kindBySigns(signs) : null);
  const otherServices = otherServicesIn(signs, schemas);
  const envFile = posix.join(top.folder, ".env");
  const needs: ServiceNeeds = {
    database: kind ? { ...databaseNeed(kind, schema, signs), ...(!schema && migratingScript(packages)) } : undefined,
    redis: redisNeed(signs),
    otherServices: otherServices.length > 0 ? otherServices : undefined,
    exampleFiles: examples.length > 0 ? examples : undefined,
    envFile: examples.length > 0 && !paths.has(envFile) && NEEDS_ENV_FILE.test(signs.scripts) ? envFile : undefined,
    webFonts: installed.some((name) => /^(unocss|@unocss\/preset-web-fonts)$/.test(name)),
  };
  return Object.fromEntries(Object.entries(needs).filter(([, need]) => need));
}

/** The first of the usual names, which are those that go forwards. */
function migratingScript(packages: Packages): Pick<DatabaseNeed, "migrate"> {
  for (const { folder, scripts } of [packages.top, ...packages.members]) {
    const names = MIGRATING.flatMap((pattern) => Object.keys(scripts).filter((name) => pattern.test(name)));
    const text = scripts[names[0] ?? ""];
    if (text) return { migrate: joinSteps(stepsOf(text, folder, packages), packages.top.folder) };
  }
  return {};
}

const isPostgresImage = ({ image }: ComposeService): boolean =>
  /(postgres(ql)?|postgis|pgvector|timescaledb)$/.test(image);

function kindBySigns({ values, compose, uses }: Signs): DatabaseKind | null {
  const named = Object.entries(values).filter(([name]) => DATABASE_WORD.test(name));
  const saysPostgres = named.some(
    ([name, value]) => /^(POSTGRES|PG)/.test(name) || /^(postgres(ql)?|5432)$/.test(value),
  );
  const hasUrl = Object.values(values).some((value) => POSTGRES_URL.test(value));
  if (uses("postgresql") && (hasUrl || saysPostgres || compose.some(isPostgresImage))) return "postgresql";
  if (uses("sqlite") && named.some(([, value]) => SQLITE_FILE.test(value))) return "sqlite";
  return uses("postgresql") && !uses("sqlite") && values.DATABASE_URL === "" ? "postgresql" : null;
}

function databaseNeed(
  kind: DatabaseKind,
  schema: Schema | undefined,
  { values, compose, scripts }: Signs,
): DatabaseNeed {
  const read = schema?.variables ?? [];
  // A project may have a second SQLite file, such as a cache.
  const fileName = (value = ""): string => posix.basename(value.replace(/^file:|\?.*/g, ""));
  const mainFiles = read.map((name) => fileName(values[name])).filter(Boolean);
  const isMainFile = (value: string): boolean => mainFiles.length === 0 || mainFiles.includes(fileName(value));
  const partOf = (name: string): AddressPart | undefined => {
    const value = values[name] ?? "";
    // A project whose tests keep their database in memory has seen to it already.
    if (value.includes(":memory:")) return undefined;
    const isNamed = DATABASE_WORD.test(name);
    const isAddress = /(^|_)(UR[LI]|DSN|CONNECTION_STRING|FILE_?NAME|FILE|PATH)(_|$)/.test(name);
    if (kind === "sqlite") {
      if (!((read.includes(name) && isAddress) || (isNamed && SQLITE_FILE.test(value) && isMainFile(value))))
        return undefined;
      return value.startsWith("file:") || (!SQLITE_FILE.test(value) && /UR[LI]/.test(name)) ? "url" : "path";
    }
    if (POSTGRES_URL.test(value) || (isAddress && (read.includes(name) || (isNamed && !value && /UR[LI]/.test(name)))))
      return name.includes("SHADOW") ? "shadow" : "url";
    return isNamed && !/REDIS|MONGO|MYSQL|ADMIN/.test(name)
      ? PARTS.find(([, ending]) => ending.test(name))?.[0]
      : undefined;
  };
  const variables = partsOf([...read, ...Object.keys(values)], partOf);
  const file = kind === "sqlite" && !/^(\/|\.\.)/.test(schema?.address ?? "/") ? schema?.address : null;
  if (Object.keys(variables).length === 0 && !file && !values.DATABASE_URL) variables.DATABASE_URL = "url";

  const valuesOf = (wanted: AddressPart): string[] =>
    Object.keys(variables).flatMap((name) => (variables[name] === wanted && values[name]) || []);
  const urls = [schema?.address ?? "", ...valuesOf("url")].flatMap(
    (text) => (POSTGRES_URL.test(text) && URL.parse(text)) || [],
  );
  const url = urls.find(({ pathname }) => /test/.test(pathname)) ?? urls[0];
  const inUrl = url?.searchParams.get("schema") ?? "";
  const server = compose.find(isPostgresImage);
  const firstName = (...names: (string | undefined)[]): string =>
    names.find((name) => /^\w[\w-]{0,62}$/.test(name ?? "")) ?? "postgres";
  return {
    kind,
    variables,
    ...(schema && { tool: schema.tool, owner: schema.owner }),
    user: firstName(url?.username, ...valuesOf("user"), server?.environment.POSTGRES_USER),
    name: firstName(url?.pathname.slice(1), ...valuesOf("name"), server?.environment.POSTGRES_DB),
    port: OWN_POSTGRES.test(scripts) ? 0 : (firstPort(url?.port, ...valuesOf("port"), server?.port) ?? 5432),
    ...(schema?.tool === "prisma" && /^(?!public$)\w+$/.test(inUrl) && { schema: inUrl }),
    ...(file && { file }),
  };
}

function redisNeed({ values, compose, uses, scripts }: Signs): RedisNeed | undefined {
  const server = compose.find(({ image }) => /(redis(-stack(-server)?)?|valkey|dragonfly)$/.test(image));
  const variables = partsOf(Object.keys(values), (name) => {
    if (/^rediss?:\/\//.test(values[name] ?? "") || (/^REDIS_UR[LI]$/.test(name) && !values[name])) return "url";
    return /^REDIS_(HOST|PORT)$/.test(name) ? PARTS.find(([, ending]) => ending.test(name))?.[0] : undefined;
  });
  if (!uses("redis") || (!server && Object.keys(variables).length === 0)) return undefined;
  const ports = Object.keys(variables).map((name) => URL.parse(values[name] ?? "")?.port ?? values[name]);
  return { variables, port: /\bredis-server\b/.test(scripts) ? 0 : (firstPort(...ports, server?.port) ?? 6379) };
}

function otherServicesIn({ values, compose }: Signs, schemas: readonly Schema[]): { name: string; port: number }[] {
  const mentions = [
    ...compose.map(({ image, port }) => ({ word: image, port })),
    ...Object.values(values).flatMap((value) => {
      const url = URL.parse(value);
      return url ? { word: url.protocol.slice(0, -1), port: firstPort(url.port) } : [];
    }),
    ...schemas.map(({ provider }) => ({ word: provider, port: undefined })),
  ];
  return OTHERS.flatMap(([name, usualPort, sign]) => {
    const mention = mentions.find(({ word }) => sign.test(word));
    // A compose file may take every port from one variable.
    return mention ? { name, port: mention.port && mention.port !== 5432 ? mention.port : usualPort } : [];
  });
}

function partsOf(
  names: readonly string[],
  partOf: (name: string) => AddressPart | undefined,
): Record<string, AddressPart> {
  return Object.fromEntries(
    names.flatMap((name): [string, AddressPart][] => {
      const part = name === "PATH" ? undefined : partOf(name);
      return part ? [[name, part]] : [];
    }),
  );
}

/** A sandbox may not listen on a port below 1024. */
function firstPort(...candidates: (string | number | undefined)[]): number | undefined {
  return candidates.map(Number).find((port) => Number.isInteger(port) && port >= 1024 && port < 65_536);
}

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const FOLDER = join(import.meta.dirname, "../registry/forges");
const BLANKS = { integer: 1, number: 1, boolean: false, array: [] };
const FORMATS = { uri: "https://example.com/", "date-time": "2020-01-01T00:00:00Z", email: "user@example.com" };

const loaded = new Map();

/** GitHub's own description of its API, such as "api.github.com". Only the schemas that get used are compiled. */
export function describedApi(name: string) {
  if (!loaded.has(name)) loaded.set(name, load(name));
  return loaded.get(name);
}

function load(name: string) {
  const file = join(FOLDER, `node_modules/@octokit/openapi/generated/${name}.json`);
  if (!existsSync(file)) throw new Error('GitHub\'s description is missing: run "node scripts/setup.js --tests".');
  const description = JSON.parse(readFileSync(file, "utf8"));
  const require = createRequire(join(FOLDER, "package.json"));
  const options = { strict: false, logger: false, meta: false, validateSchema: false, inlineRefs: false };
  const ajv = new (require("ajv"))({ ...options, code: { optimize: false } });
  require("ajv-formats")(ajv);

  const resolved = (part) =>
    part?.$ref ? part.$ref.split("/").reduce((at, key) => (key === "#" ? description : at[key]), null) : part;

  const added = new Set();

  /** OpenAPI 3.0 as JSON Schema. It is also made to refuse a field that it doesn't name, which catches a misspelling. */
  function plain(schema, isPart = false) {
    if (schema.$ref) {
      const id = `${isPart ? "part-" : ""}${schema.$ref.split("/").at(-1)}`;
      if (!added.has(id) && added.add(id)) ajv.addSchema(plain(resolved(schema), isPart), id);
      return { $ref: id };
    }
    const { nullable, properties, items, allOf, anyOf, oneOf, ...rest } = schema;
    const strict = {
      ...rest,
      ...(properties && {
        properties: Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, plain(part)])),
        ...(!isPart && !allOf && !anyOf && !oneOf && !rest.additionalProperties && { additionalProperties: false }),
      }),
      ...(items && { items: plain(items) }),
      ...(allOf && { allOf: allOf.map((part) => plain(part, true)) }),
      ...((anyOf ?? oneOf) && { anyOf: (anyOf ?? oneOf).map((part) => plain(part, true)) }),
    };
    return nullable ? { anyOf: [{ type: "null" }, strict] } : strict;
  }

  const validators = new Map();
  function check(schema, value, what: string): void {
    const key = JSON.stringify(schema);
    if (!validators.has(key)) validators.set(key, ajv.compile(plain(schema)));
    const validate = validators.get(key);
    if (!validate(value)) throw new Error(`${what}: ${JSON.stringify(validate.errors.slice(-3))}`);
  }

  /** Adds a blank for each required field that is not given. */
  function filled(given, reference) {
    const schema = resolved(reference);
    if (given === null || (given === undefined && schema.nullable)) return null;
    if (Array.isArray(given)) return given.map((entry) => filled(entry, schema.items ?? {}));
    if (!schema.properties) {
      const first = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.[0];
      if (first) return filled(given, first);
      if (given !== undefined) return given;
      return schema.enum?.[0] ?? FORMATS[schema.format] ?? BLANKS[schema.type] ?? (schema.type === "string" ? "x" : {});
    }
    const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries([...keys].map((key) => [key, filled(given?.[key], schema.properties[key] ?? {})]));
  }

  const schemaOf = (part) => resolved(part)?.content?.["application/json"]?.schema;

  function operationOf(route: string) {
    const [method, path] = route.split(" ");
    const operation = description.paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`${route} is not in GitHub's description.`);
    return operation;
  }

  return {
    /** `route` is such as "GET /repos/{owner}/{repo}", and `given` has the parameters of the path and of the query. */
    checkRequest(route: string, given: Record<string, string>, body: unknown): void {
      const operation = operationOf(route);
      const parameters = (operation.parameters ?? []).map(resolved);
      for (const { name, required } of parameters)
        if (required && !(name in given)) throw new Error(`${route} needs ${name}.`);
      for (const [name, text] of Object.entries(given)) {
        const schema = resolved(parameters.find((parameter) => parameter.name === name)?.schema);
        if (!schema) throw new Error(`${route} takes no ${name}.`);
        const isTyped = ["integer", "boolean"].includes(schema.type) && /^(\d+|true|false)$/.test(text);
        check(schema, isTyped ? JSON.parse(text) : text, `${name} of ${route}`);
      }
      const schema = schemaOf(operation.requestBody);
      if (schema) check(schema, body, `The body of ${route}`);
      else if (body !== undefined) throw new Error(`${route} takes no body.`);
    },

    /** The whole of a reply, once it has been checked. Any route may give the errors that are described for all. */
    reply(route: string, status: number, given: unknown): unknown {
      const response = operationOf(route).responses[status];
      if (!response && status < 400) throw new Error(`${route} never answers ${status}.`);
      const error = { $ref: `#/components/schemas/${status === 422 ? "validation-error" : "basic-error"}` };
      const schema = response ? schemaOf(response) : error;
      if (!schema) return given;
      const whole = filled(given, schema);
      check(schema, whole, `The reply to ${route}`);
      return whole;
    },
  };
}

import { readFileSync } from "node:fs";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { parse } from "jsonc-parser";
import { expect, test, vi } from "vitest";
import { RepositoryConfig } from "../../../server/repository/profile/repository-config";
import { parseJson } from "../../../server/system/json-file";

const schema = JSON.parse(readFileSync("holdpoint.schema.json", "utf8"));
const read = (bytes) => parseJson(Buffer.from(bytes), RepositoryConfig, "holdpoint.json");

test("the published schema is current, and agrees with Holdpoint about the manual's example and a mistake", async () => {
  const example = /```jsonc\n(.*?)```/s.exec(readFileSync("docs/configuration.md", "utf8"))[1];
  const validate = new AjvJsonSchemaValidator().getValidator(schema);

  const printed = vi.spyOn(console, "log").mockImplementationOnce(() => undefined);
  await import("../../../scripts/config-schema");

  expect(JSON.parse(printed.mock.lastCall[0])).toEqual(schema);
  expect([validate(parse(example)).valid, read(example)]).toEqual([true, parse(example)]);
  expect(validate({ limits: { maxSteps: 0 } }).valid).toBe(false);
});

test.each([
  ['{ "tests": "x" }', 'there is no key "tests" (the nearest is "test")'],
  ['{ "typeCheck": "x" }', '(the nearest is "typecheck")'],
  ['{ "limits": { "max_steps": 1 } }', 'limits: there is no key "max_steps" (the nearest is "maxSteps")'],
])("%s names the wrong key and the nearest right one", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("it reads the same with a byte-order mark, CRLF, comments, or as UTF-16", () => {
  const saved = '\uFEFF{\r\n  // Ours\r\n  "test": "echo Größe",\r\n}\r\n';

  for (const bytes of [saved, Buffer.from(saved, "utf16le")]) expect(read(bytes)).toEqual({ test: "echo Größe" });
});

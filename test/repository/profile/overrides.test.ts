import { expect, test } from "vitest";
import { Clone } from "../../../server/repository/clone";
import { resolveProfile } from "../../../server/repository/profile/resolve";
import { temporaryFolder } from "../../support/machine";
import { createRepository } from "../../support/repository";
import { profileOf, scripted } from "./profiles";

const PACKAGE = scripted({ test: "jest", unit: "jest unit", lint: "eslint .", build: "tsup" });
const configured = (config, overrides) => profileOf({ ...PACKAGE, "holdpoint.json": config }, overrides);

const CONFIG = {
  install: "npm ci --legacy-peer-deps",
  prepare: ["npm run build"],
  typecheck: "tsc -p all.json",
  test: "npm run unit",
  checks: { python: "ruff check api" },
  protect: ["migrations"],
  limits: { maxAttempts: 3 },
};

test("holdpoint.json replaces what was detected, adds checks, and has its script calls spelled out", async () => {
  expect(await configured(CONFIG)).toMatchObject({
    install: "npm ci --legacy-peer-deps",
    prepare: ["tsup"],
    typecheck: "tsc -p all.json",
    test: "jest unit",
    checks: { lint: "eslint .", python: "ruff check api" },
    protect: ["migrations"],
  });
});

test("a byte-order mark, CRLF, comments and a trailing comma make no difference", async () => {
  const saved = `\uFEFF// Ours\n${JSON.stringify(CONFIG, null, 2).replace(/\n}$/, ", /* end */\n}\n")}`;

  expect(await configured(saved.replaceAll("\n", "\r\n"))).toEqual(await configured(CONFIG));
});

test("Settings win over holdpoint.json, key by key and check by check", async () => {
  const profile = await configured(CONFIG, { packageManager: "pnpm", test: "jest -i", checks: { lint: "oxlint" } });

  expect(profile).toMatchObject({
    packageManager: { name: "pnpm" },
    typecheck: "tsc -p all.json",
    test: "jest -i",
    checks: { lint: "oxlint", python: "ruff check api" },
  });
});

test('"true" turns a check off, where running it would count as a pass', async () => {
  const { typecheck, test, checks } = await configured({ typecheck: "true", test: "true", checks: { lint: "true" } });

  expect({ typecheck, test, checks }).toEqual({ typecheck: null, test: null, checks: {} });
});

test("tsconfig.agent.json is checked on top of a type check that was set by hand", async () => {
  const profile = await profileOf({ ...PACKAGE, "tsconfig.agent.json": {} }, { typecheck: "tsc -p all.json" });

  expect(profile.typecheck).toBe("tsc -p all.json && tsc --noEmit -p tsconfig.agent.json");
});

test.each([
  ["a wrong key", { tests: "jest" }, /holdpoint\.json needs mending: .*"tests"/],
  ["a wrong limit", { limits: { steps: 3 } }, /limits: .*"steps"/],
  ["a wrong type", { prepare: "npm run build" }, /prepare: it must be a list/],
  ["an empty command", { test: " " }, /holdpoint\.json needs mending: test: /],
  ["a missing comma", '{\n  "test": "jest"\n  "protect": []\n}', /holdpoint\.json is not valid JSON: mend line 3/],
  ["a check named as the gate's own", { checks: { types: "flow" } }, /"types" is the name of one of the gate's own/],
])("%s is refused, and named", async (_, config, message) => {
  await expect(configured(config)).rejects.toThrow(message);
});

test("a profile is worked out once, and again when the commit or Settings change", async () => {
  const repository = createRepository(PACKAGE);
  const clone = await Clone.open(temporaryFolder("data"), repository.path);
  const [first, second] = [repository.head(), repository.commit(scripted({ test: "vitest" }))];
  await clone.fetch(second);

  const profile = await resolveProfile(clone, first);

  expect(await resolveProfile(clone, first)).toBe(profile);
  expect(profile.test).toBe("jest");
  expect((await resolveProfile(clone, second)).test).toBe("vitest run");
  expect((await resolveProfile(clone, second, { test: "ava" })).test).toBe("ava");
});

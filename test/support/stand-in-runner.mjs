// Stands in for `node --test`, in one process and a fifth of the time. It feeds Holdpoint's own reporter for that runner.
import { createRequire, syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);
const report = require("../../server/gate/suites/reporters/node.cjs");
const { isSelected, send } = require("../../server/gate/suites/reporters/channel.cjs");

let declared = [];
const declaring = (type, given) => (name, options, body) => {
  declared.push(
    typeof options === "function"
      ? { type, name, body: options, ...given }
      : { type, name, body, ...options, ...given },
  );
};
const test = Object.assign(declaring("test"), { skip: declaring("test", { skip: true }) });
Object.assign(require("node:test"), { test, describe: declaring("suite") });
syncBuiltinESMExports();

const errorOf = (work) => (async () => void (await work()))().catch((error) => error);

async function* runDeclared(file, nesting) {
  for (const { type, name, body, skip } of declared.splice(0)) {
    yield { type: "test:start", data: { file, nesting, name } };
    const error = skip ? undefined : await errorOf(body);
    yield* runDeclared(file, nesting + 1);
    console.log(`${error ? "✖" : "✔"} ${name}`);
    if (error) process.exitCode = 1;
    yield { type: error ? "test:fail" : "test:pass", data: { file, nesting, name, skip, details: { type, error } } };
  }
}

async function* runFiles(files) {
  for (const file of files) {
    declared = [];
    const error = await errorOf(() => import(pathToFileURL(file)));
    if (error) {
      process.exitCode = 1;
      send({ type: "fault", file, name: "", error: { message: error.stack, stack: error.stack } });
    } else yield* runDeclared(file, 0);
    send({ type: "file", file });
  }
}

const files = process.argv.slice(2).map((path) => resolve(path));
await report(runFiles(files.filter(isSelected))).next();

// Runs in the process of a test file, and records V8's coverage for each test. ../../evidence/recordings.ts reads it.
const { createHash, randomUUID } = require("node:crypto");
const { subscribe } = require("node:diagnostics_channel");
const { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { join } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { runInThisContext } = require("node:vm");

// A runner may give each test file globals of its own, though they share a process and so V8's counters.
const outer = runInThisContext("globalThis");
const folder = outer.process.env.HOLDPOINT_TEST_CHANNEL;

function open() {
  const { root, except } = JSON.parse(readFileSync(join(folder, "coverage"), "utf8"));
  const session = new Session();
  session.connect();
  // A session on its own thread is answered at once.
  const ask = (method, parameters = {}) => {
    let answer;
    session.post(method, parameters, (error, result) => (answer = error ?? result));
    if (answer instanceof outer.Error) throw answer;
    return answer;
  };
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  subscribe("child_process", ({ process: child }) => recorder.children?.started.push(child));
  return { root, except: new Set(except), session, ask, scripts: new Map(), takes: [], children: null };
}

const recorder = (outer[Symbol.for("holdpoint.coverage")] ??= open());

/** The path of a script that may hold changed code, or null. */
function pathIfWanted(url) {
  if (/\/node_modules\/|\/\.holdpoint-coverage\./.test(url) || !/^(file:\/\/)?\//.test(url)) return null;
  const path = url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
  const { root, except } = recorder;
  return path.startsWith(`${root}/`) && !except.has(path.slice(root.length + 1)) ? path : null;
}

function keyOf(url, functions) {
  const length = functions.reduce((most, { ranges }) => Math.max(most, ranges[0].endOffset), 0);
  return { key: `script-${createHash("sha256").update(`${url} ${length}`).digest("hex")}`, length };
}

const rangesOf = (functions) =>
  functions.map(({ ranges }) => ranges.map(({ startOffset, endOffset, count }) => [startOffset, endOffset, count]));

/** Notes what has run since the last take. */
function take(test) {
  const scripts = {};
  for (const { scriptId, url, functions } of recorder.ask("Profiler.takePreciseCoverage").result) {
    const path = pathIfWanted(url);
    if (!path) continue;
    if (!recorder.scripts.has(scriptId)) recorder.scripts.set(scriptId, { path, ...keyOf(url, functions) });
    const { key } = recorder.scripts.get(scriptId);
    // A test that resets its modules has several copies of one script.
    if (scripts[key]) recorder.takes.push({ test, scripts: { [key]: rangesOf(functions) } });
    else scripts[key] = rangesOf(functions);
  }
  recorder.takes.push({ test, scripts });
  takeFromChildren(test);
}

/** Node's own processes that a test has started, and that have ended, leave their coverage in a folder. */
function takeFromChildren(test) {
  const { folder: theirs, read } = recorder.children;
  for (const name of existsSync(theirs) ? readdirSync(theirs) : []) {
    const written = read.has(name) ? null : readIfWhole(join(theirs, name));
    if (!written) continue;
    read.add(name);
    for (const { url, functions } of written.result) {
      const path = pathIfWanted(url);
      if (!path) continue;
      const { key, length } = keyOf(`child ${url}`, functions);
      const { data, lineLengths = null, url: mapUrl } = written["source-map-cache"]?.[url] ?? {};
      const map = data ? { url: new URL(mapUrl ?? url, url).href, text: withoutSources(data) } : null;
      save(key, { path, length, lineLengths, indent: 0, map });
      recorder.takes.push({ test, scripts: { [key]: rangesOf(functions) } });
    }
  }
}

/** Node writes its coverage as it exits, which a program that is killed, or still runs, has not done. */
function isLost({ pid, exitCode, spawnargs }) {
  const isNode = /\b(node|tsx|npx|npm|pnpm|yarn)( |$)|\/\.bin\//.test(spawnargs?.join(" "));
  return isNode && pid !== undefined && exitCode === null;
}

function readIfWhole(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return null;
  }
}

const withoutSources = (map) => JSON.stringify({ ...map, sourcesContent: undefined });

/** Other test files may save the same script at the same moment. */
function save(name, value) {
  const draft = join(folder, randomUUID());
  writeFileSync(draft, JSON.stringify(value));
  renameSync(draft, join(folder, name));
}

/** Only the debugger has a script's text. It is slow to start, so it is asked only for what no test file has saved yet. */
function saveScripts() {
  const { session, ask, scripts } = recorder;
  const unsaved = [...scripts].filter(([, { key }]) => !existsSync(join(folder, key)));
  if (unsaved.length === 0) return;
  const parsed = new Map();
  const note = ({ params }) => parsed.set(params.scriptId, params);
  session.on("Debugger.scriptParsed", note);
  ask("Debugger.enable");
  for (const [scriptId, { key, path }] of unsaved) {
    const { scriptSource: text } = ask("Debugger.getScriptSource", { scriptId });
    const { sourceMapURL, startColumn } = parsed.get(scriptId);
    const lineLengths = text.split("\n").map(({ length }) => length);
    save(key, {
      path,
      length: text.length,
      lineLengths,
      indent: Math.max(0, -startColumn),
      map: mapOf(path, sourceMapURL),
    });
  }
  ask("Debugger.disable");
  session.off("Debugger.scriptParsed", note);
}

function mapOf(path, address) {
  if (!address) return null;
  const inline = /^data:[^,]*;base64,(.*)/.exec(address)?.[1];
  const url = inline ? pathToFileURL(path) : new URL(address, pathToFileURL(path));
  const map = inline ? JSON.parse(Buffer.from(inline, "base64").toString()) : readIfWhole(url);
  return map && { url: url.href, text: withoutSources(map) };
}

/** Follows one test file. `env` is the one that its tests see. */
exports.follow = function follow(env) {
  recorder.takes = [];
  recorder.children = { folder: join(folder, `children-${randomUUID()}`), read: new Set(), started: [] };
  env.NODE_V8_COVERAGE = outer.process.env.NODE_V8_COVERAGE = recorder.children.folder;
  return {
    beforeTest() {
      if (recorder.takes.length === 0) take(null);
    },
    afterTest: take,
    end(file) {
      take(null);
      saveScripts();
      save(`recording-${randomUUID()}`, {
        file,
        takes: recorder.takes,
        lostProgram: recorder.children.started.some(isLost),
      });
    },
  };
};

exports.followVitest = function followVitest({ beforeEach, afterEach, afterAll }) {
  const { beforeTest, afterTest, end } = exports.follow(process.env);
  const namesOf = (task) =>
    task && task.filepath === undefined && task.name ? [...namesOf(task.suite), task.name] : [];
  let file;
  beforeEach(beforeTest);
  afterEach(({ task }) => {
    file = task.file.filepath;
    afterTest(namesOf(task).join(" > "));
  });
  afterAll(() => end(file));
};

exports.followNode = function followNode(file) {
  const { beforeEach, afterEach } = require("node:test");
  const { beforeTest, afterTest, end } = exports.follow(process.env);
  beforeEach(beforeTest);
  afterEach((test) => afterTest(test.fullName ?? test.name));
  process.once("exit", () => end(file));
};

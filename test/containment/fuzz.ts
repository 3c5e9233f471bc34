// Feeds each of Holdpoint's own parsers noise and long repeats. It is a program, so that its memory can be capped:
//   SEED=7 npx tsx test/containment/fuzz.ts [long inputs for each parser] [their length] [milliseconds for each]
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { termsOf } from "../../server/agents/builtin/index/terms";
import { nearestText } from "../../server/agents/builtin/tools/nearest-text";
import { replacePassage, rewrite } from "../../server/agents/builtin/tools/text-edits";
import { withTextCalls } from "../../server/agents/models/text-calls";
import { parseCheckerOutput } from "../../server/compiler/parse-output";
import { MOST } from "../../server/core/base/size-limits";
import { ruleOnCommand } from "../../server/core/model/command-policy";
import { complaintsIn } from "../../server/gate/checks/complaints";
import { cleanLines, excerpt } from "../../server/gate/output";
import { failureMessage } from "../../server/gate/suites/failure-message";
import { foldCase } from "../../server/store/history";
import { SEED } from "../support/seed";

const [longInputs = 25, length = 300_000, timeout = 30_000] = process.argv.slice(2).map(Number);

const ANYWHERE = [" ", "\t", "\n", "\r\n", "a", "A", "1", "\0", "\\", '"', "é", "😀", "\ud800", "\uFEFF", "\x1b["];
const OUTPUT = ["(1,2)", ":1", ": error TS1: ", " - error ts(1): ", "1 ERROR ", '" 1:1 "', "    at ", "node_modules/"];
const MORE_OUTPUT = ["file:///root/", "/root/", "%", "1ms", "1,", "|", ">", "node:", "error", "warn", "# a", "\r"];
const half = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/** For each parser: the pieces of its language, and a call that must neither throw nor hang. */
const PARSERS = {
  shell: [
    ["$(", ")", "(", "`", "${", "}", "'", "&&", "|", ";", "env ", "eval ", "sh -c ", "npm ", "-F ", "<<E", "{ ", "$(("],
    (text) => ruleOnCommand(text.slice(0, MOST.commandCharacters)),
  ],
  calls: [
    [
      "{",
      "}",
      "[",
      "]",
      '{"a":',
      '{"a":1}',
      '{"name":"finish"}',
      ":",
      ",",
      "<tool_call>",
      "<think>",
      "</think>",
      "<function=finish>",
      "<parameter=a>",
      "</parameter>",
      "</function>",
      "```",
      "/*",
    ],
    (text) => withTextCalls([{ type: "text", text }], ["finish"]),
  ],
  checker: [OUTPUT, parseCheckerOutput],
  complaints: [
    [...OUTPUT, ...MORE_OUTPUT],
    (text) => complaintsIn(excerpt(cleanLines(text, "/root"), 1e6), () => false),
  ],
  failure: [
    [...OUTPUT, ...MORE_OUTPUT, "    at file:///root/%:1:1\n"],
    (text) => failureMessage({ message: text, stack: text, expected: text, actual: "" }, "a.ts", "/root"),
  ],
  edits: [
    ["a\n", "  a\r\n", "\ta \n"],
    (text) => {
      const [passage, file] = [text.slice(-2000), Buffer.from(text)];
      return [
        replacePassage(file, passage, text.slice(0, 2000)),
        rewrite(file, half(text)[1]),
        nearestText(text, passage),
      ];
    },
  ],
  words: [["_", "$", "aB", "页", "ς", "\u0301", "y", "ing"], (text) => [termsOf(text), foldCase(text)]],
};

let failures = 0;
for (const [name, [own, parse]] of Object.entries(PARSERS)) {
  const pieces = (minLength, maxLength) =>
    fc
      .array(fc.constantFrom(...own, ...own, ...ANYWHERE), { minLength, maxLength, size: "max" })
      .map((all) => all.join(""));
  const noise = fc.record({ start: pieces(0, 40), repeated: fc.constant(""), end: fc.string({ unit: "binary" }) });
  const long = fc.record({ start: pieces(0, 3), repeated: pieces(1, 2), end: pieces(0, 3) });
  const options = (numRuns) => ({ seed: SEED, numRuns, unbiased: true });
  for (const input of [...fc.sample(noise, options(longInputs * 20)), ...fc.sample(long, options(longInputs))]) {
    const { start, repeated, end } = input;
    const text = start + (repeated && repeated.repeat(length / repeated.length)) + end;
    try {
      runInNewContext("parse(text)", { parse, text }, { timeout });
    } catch (error) {
      failures++;
      console.error(`${name} ${JSON.stringify(input)}: ${error.message}`);
    }
  }
  console.log(name);
}
process.exitCode = failures > 0 ? 1 : 0;

// An MCP server written without the SDK, so that it can break the protocol's rules.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const anything = { type: "object" };
const text = (words, more) => ({ content: [{ type: "text", text: words }], ...more });
let calls = 0;

const TOOLS = {
  count: () => text(`${++calls}`),
  "odd name.v2": () => text("Found."),
  flood: () => text(`start ${"x".repeat(500_000)} end`),
  complain: () => text("No such ticket.", { isError: true }),
  babble: () => ({ content: "not a list" }),
  hang: () => undefined,
  die() {
    console.error(`Lost the database at ${process.env.SERVICE_TOKEN}`);
    process.exit(1);
  },
  variables: () => text(JSON.stringify(process.env)),
  lint: ({ folder }) =>
    readFileSync(`${folder}/notes.txt`, "utf8").includes("TODO")
      ? text("notes.txt:1 has a TODO", { structuredContent: { passed: false } })
      : text("Clean."),
};

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "unruly", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      ...Object.keys(TOOLS).map((name) => ({ name, inputSchema: anything })),
      { name: "unfit", inputSchema: { ...anything, properties: { a: { $ref: "#/nowhere" } } } },
    ],
  }),
  "tools/call": ({ name, arguments: input }) => TOOLS[name](input),
};

console.log("A banner that is no JSON");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = id === undefined ? undefined : ANSWERS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

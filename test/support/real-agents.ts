import { randomUUID } from "node:crypto";
import { MODEL_KEY } from "./model-server";

/** How each real agent is scripted: its provider, and what it calls its shell, its ways to search and to write a file, and the tools of an MCP server. */
const AGENTS = {
  claude: {
    model: "anthropic:claude-sonnet-5-5",
    shell: (command) => ({ name: "Bash", input: { command, description: "A step" } }),
    search: (pattern) => AGENTS.claude.shell(`grep -rl ${pattern} src`),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    own: (name, input) => ({ name: `mcp__holdpoint__${name}`, input }),
  },
  codex: {
    model: "openai:gpt-6.1-sol",
    shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false, yield_time_ms: 30_000 } }),
    search: (pattern) => AGENTS.codex.shell(`rg -l ${pattern} src`),
    write: (path, content) =>
      AGENTS.codex.shell(`apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch\nEND`),
    own: (name, input) => ({ name, namespace: "mcp__holdpoint", input }),
  },
  opencode: {
    model: "compatible:scripted",
    shell: (command) => ({ name: "bash", input: { command, description: "A step" } }),
    search: (pattern) => ({ name: "grep", input: { pattern } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    own: (name, input) => ({ name: `holdpoint_${name}`, input }),
  },
  gemini: {
    model: "google:gemini-3.8-flash",
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    search: (pattern) => ({ name: "grep_search", input: { pattern } }),
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
    own: (name, input) => ({ name: `mcp_holdpoint_${name}`, input }),
  },
};

/** Claude drops a call whose id it has seen before. */
const newId = () => `call_${randomUUID()}`;

export const ALL_AGENTS = Object.entries(AGENTS).map(([name, { model, shell, search, write, own }]) => ({
  name,
  model,
  shell: (command, text = "") => ({ text, calls: [{ id: newId(), ...shell(command) }] }),
  search: (pattern) => ({ calls: [{ id: newId(), ...search(pattern) }] }),
  write: (path, content) => ({ calls: [{ id: newId(), ...write(`/workspace/${path}`, content) }] }),
  own: (tool, input = {}) => ({ calls: [{ id: newId(), ...own(tool, input) }] }),
}));

/** All four under `npm run test:agents`, and otherwise the smallest. */
export const REAL_AGENTS = ALL_AGENTS.filter(({ name }) => process.env.TEST_AGENTS || name === "gemini");

/** Points every provider at the scripted model. */
export const allProviders = ({ url }) => ({
  ...{ ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url },
  ...{ ANTHROPIC_API_KEY: MODEL_KEY, OPENAI_API_KEY: MODEL_KEY, GEMINI_API_KEY: MODEL_KEY },
});

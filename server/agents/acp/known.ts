import { realpathSync } from "node:fs";
import type { Provider } from "../../core/model/model-name";
import type { AgentDescription } from "./description";

/** Holdpoint's own, since the project's may be too old for an agent. */
const node = (): string => realpathSync(process.execPath);

const claude: AgentDescription = {
  label: "Claude",
  packages: ["@agentclientprotocol/claude-agent-acp@0.117.1"],
  megabytes: 372,
  licence: "Anthropic's commercial terms",
  providers: ["anthropic"],
  asksFirst: true,
  takesEffort: true,
  configVariables: /^(CLAUDE|ANTHROPIC)/,
  launch: ({ packages, model, url, key }) => ({
    argv: [node(), `${packages}/@agentclientprotocol/claude-agent-acp/dist/index.js`],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      ANTHROPIC_MODEL: model.id,
      ...(model.effort && { CLAUDE_CODE_EFFORT_LEVEL: model.effort === "minimal" ? "low" : model.effort }),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      // Otherwise it has to search for Holdpoint's tools before it sees them.
      ENABLE_TOOL_SEARCH: "false",
    },
    meta: {
      claudeCode: {
        options: {
          settingSources: [],
          strictMcpConfig: true,
          disallowedTools: ["WebSearch", "WebFetch", "EnterPlanMode", "EnterWorktree", "ScheduleWakeup"],
        },
      },
    },
    mode: "default",
  }),
};

const codex: AgentDescription = {
  label: "Codex",
  packages: ["@agentclientprotocol/codex-acp@2.13.0", "@openai/codex@0.172.0"],
  megabytes: 447,
  licence: "Apache-2.0",
  providers: ["openai"],
  asksFirst: false,
  takesEffort: true,
  configFolders: [".codex"],
  configVariables: /^(CODEX_|OPENAI_(API_KEY|BASE_URL)$|DEFAULT_AUTH_REQUEST$|APP_SERVER_LOGS$)/,
  launch: ({ packages, model, url, key, tools }) => ({
    argv: [node(), `${packages}/@agentclientprotocol/codex-acp/dist/index.js`],
    env: {
      CODEX_API_KEY: key,
      DEFAULT_AUTH_REQUEST: JSON.stringify({ methodId: "api-key" }),
      MODEL_PROVIDER: "holdpoint",
      // Its own sandbox refuses loopback, which breaks tests that start a server. Holdpoint's is around it.
      INITIAL_AGENT_MODE: "agent-full-access",
      NO_BROWSER: "1",
      CODEX_CONFIG: JSON.stringify({
        model: model.id,
        ...(model.effort && { model_reasoning_effort: model.effort }),
        model_provider: "holdpoint",
        model_providers: {
          holdpoint: { name: "Holdpoint", base_url: `${url}/v1`, env_key: "CODEX_API_KEY", wire_api: "responses" },
        },
        // A check may have to install first, and only here can it be given more than a minute.
        mcp_servers: tools
          ? { [tools.name]: { command: tools.command, args: tools.args, tool_timeout_sec: 3600 } }
          : {},
        project_doc_max_bytes: 0,
        web_search: "disabled",
        analytics: { enabled: false },
      }),
    },
  }),
};

const OPENCODE_CLIENTS: Record<Provider, { npm: string; path: string }> = {
  anthropic: { npm: "@ai-sdk/anthropic", path: "/v1" },
  openai: { npm: "@ai-sdk/openai", path: "/v1" },
  google: { npm: "@ai-sdk/google", path: "/v1beta" },
  compatible: { npm: "@ai-sdk/openai-compatible", path: "/v1" },
};
const OPENCODE_OFF = ["PROJECT_CONFIG", "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"];

const opencode: AgentDescription = {
  label: "opencode",
  // Its searches need ripgrep, which it would try to download.
  packages: ["opencode-ai@1.19.5", "@vscode/ripgrep@1.18.0"],
  megabytes: 415,
  licence: "MIT",
  providers: ["anthropic", "openai", "google", "compatible"],
  asksFirst: true,
  takesEffort: false,
  configFolders: [".opencode"],
  configVariables: /^OPENCODE/,
  launch({ packages, model: { provider, id, contextTokens }, url, key }) {
    const { npm, path } = OPENCODE_CLIENTS[provider];
    const limit = { context: contextTokens, output: Math.min(32_000, Math.floor(contextTokens / 4)) };
    const models = { [id]: { limit, modalities: { input: ["text", "image"], output: ["text"] } } };
    const config = {
      model: `${provider}/${id}`,
      enabled_providers: [provider],
      provider: { [provider]: { npm, options: { baseURL: url + path, apiKey: key }, models } },
      permission: { bash: "ask", webfetch: "deny", websearch: "deny", question: "deny" },
      agent: { title: { disable: true } },
      snapshot: false,
      formatter: false,
      lsp: false,
      share: "disabled",
      experimental: { mcp_timeout: 3_600_000 },
    };
    const off = Object.fromEntries(OPENCODE_OFF.map((part) => [`OPENCODE_DISABLE_${part}`, "1"]));
    return {
      argv: [`${packages}/.bin/opencode`, "acp"],
      path: [`${packages}/@vscode/ripgrep-linux-${process.arch}/bin`],
      env: { ...off, OPENCODE_PURE: "1", OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
    };
  },
};

const gemini: AgentDescription = {
  label: "Gemini",
  packages: ["@google/gemini-cli@0.72.0"],
  megabytes: 101,
  licence: "Apache-2.0",
  providers: ["google"],
  asksFirst: true,
  takesEffort: false,
  forgetsOnCancel: true,
  configFolders: [".gemini"],
  configVariables: /^(GEMINI_|GOOGLE_(API_KEY|GENAI_|CLOUD_))/,
  launch: ({ packages, model, url, key, settingsFile }) => ({
    argv: [node(), `${packages}/@google/gemini-cli/bundle/gemini.js`, "--acp", "--model", model.id],
    env: {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: key,
      GEMINI_CLI_SYSTEM_SETTINGS_PATH: settingsFile,
      // In a folder that it doesn't trust, it starts no MCP server.
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    settings: {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      hooksConfig: { enabled: false },
      advanced: { ignoreLocalEnv: true },
      tools: {
        exclude: ["google_web_search", "web_fetch", "enter_plan_mode"],
        shell: { enableInteractiveShell: false },
      },
    },
  }),
};

export const KNOWN_AGENTS: Readonly<Record<string, AgentDescription>> = { claude, codex, opencode, gemini };

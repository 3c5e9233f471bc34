import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import type { SandboxProcess } from "../../sandbox/sandbox";
import { atMost } from "../../system/at-most";
import type { Launch } from "./description";

/** Some agents print a banner. More than this is no stray line. */
const MOST_STRAY_LINES = 20;
const KEPT_CHARACTERS = 1500;
/** How long an agent may take to close its conversation. One that can't be asked to gets a moment to end by itself. */
const CLOSING_MS = 5000;
const MOMENT_MS = 250;

const NewSession = z.object({ sessionId: z.string().min(1).max(1000) });

export interface Listener {
  onUpdate(update: acp.SessionUpdate): void;
  /** Whether the call may go ahead. Null cancels it, along with the turn. */
  mayCall(call: acp.ToolCallUpdate): Promise<boolean | null>;
  /** The process has ended, or has stopped making sense. `what` goes on from the agent's name. */
  onBroken(what: string): void;
}

export interface Conversation {
  sessionId: string;
  /** How it was taken up again, or null if it is new. A load first sends all that it holds as updates. */
  savedBy: "resume" | "load" | null;
  seesImages: boolean;
}

/** An agent's process, spoken to in version 1 of the protocol. It is offered neither files nor terminals: it has its own. */
export class AgentConnection {
  /** The end of what it has printed beside the protocol. */
  private printed = "";
  /** The conversation that is open, if the agent can be asked to close it. */
  private closable: string | null = null;
  private readonly connection: acp.ClientConnection;
  private readonly ended: Promise<unknown>;

  constructor(
    private readonly process: SandboxProcess,
    listener: Listener,
  ) {
    const { child } = process;
    const keep = (text: string): void => {
      this.printed = (this.printed + text).slice(-KEPT_CHARACTERS);
    };
    child.stderr.setEncoding("utf8").on("data", keep);
    const stream = acp.ndJsonStream(
      Writable.toWeb(child.stdin) as WritableStream<Uint8Array>,
      Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    );
    // The SDK passes over what it can't parse, so an agent that prints nothing else would seem to hang.
    let strays = 0;
    const lines = createInterface(child.stdout).on("error", () => undefined); // The SDK reports those.
    lines.on("line", (line) => {
      if (line.includes('"jsonrpc"') || line.trim() === "") return;
      keep(`${line}\n`);
      if (++strays > MOST_STRAY_LINES) listener.onBroken("printed text that is no part of the protocol");
    });
    this.ended = once(child, "close").then(
      ([code]) => listener.onBroken(code === null ? "was killed" : `ended with exit code ${code}`),
      (error: Error) => listener.onBroken(`could not be started (${error.message})`),
    );
    this.connection = acp
      .client({ name: manifest.name })
      .onNotification("session/update", ({ params }) => listener.onUpdate(params.update))
      .onRequest("session/request_permission", async ({ params: { toolCall, options } }) => {
        const may = await listener.mayCall(toolCall);
        const option = options.find(({ kind }) => kind === (may ? "allow_once" : "reject_once"));
        if (may === null || !option) return { outcome: { outcome: "cancelled" } };
        return { outcome: { outcome: "selected", optionId: option.optionId } };
      })
      .connect(stream);
  }

  get lastOutput(): string {
    return stripVTControlCharacters(this.printed).trim();
  }

  /** The streams are gone, so the process's end will say more than an error of the SDK's. */
  get isClosed(): boolean {
    return this.connection.signal.aborted;
  }

  /** Takes up the saved conversation if the agent still has it, and begins a new one if not. */
  async open(
    saved: string | null,
    { cwd, mcpServers }: Pick<acp.NewSessionRequest, "cwd" | "mcpServers">,
    { meta, mode }: Launch,
  ): Promise<Conversation> {
    const { agent } = this.connection;
    const { protocolVersion, agentCapabilities: can } = await agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: manifest.name, version: manifest.version },
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new Error(`It speaks version ${protocolVersion} of the protocol, and Holdpoint ${acp.PROTOCOL_VERSION}.`);
    const session = { cwd, mcpServers, _meta: meta };
    const way = can?.sessionCapabilities?.resume ? "resume" : can?.loadSession ? "load" : null;
    const takenUp =
      saved &&
      way &&
      (await agent.request(`session/${way}`, { ...session, sessionId: saved }).then(
        () => saved,
        () => null,
      ));
    const sessionId = takenUp ?? NewSession.parse(await agent.request("session/new", session)).sessionId;
    if (can?.sessionCapabilities?.close) this.closable = sessionId;
    // An agent would otherwise pay a model to think of one.
    if (!takenUp && can?.sessionCapabilities?.title)
      await agent.request("session/set_title", { sessionId, title: "Holdpoint" }).catch(() => undefined);
    if (mode) await agent.request("session/set_mode", { sessionId, modeId: mode });
    return { sessionId, savedBy: takenUp ? way : null, seesImages: can?.promptCapabilities?.image === true };
  }

  async prompt(sessionId: string, prompt: acp.ContentBlock[]): Promise<acp.StopReason> {
    return (await this.connection.agent.request("session/prompt", { sessionId, prompt })).stopReason;
  }

  async cancel(sessionId: string): Promise<void> {
    await this.connection.agent.notify("session/cancel", { sessionId }).catch(() => undefined);
  }

  /** Ends the process and all that it has started. Unless it is `abrupt`, it may first save its conversation. */
  async close({ abrupt }: { abrupt: boolean }): Promise<void> {
    const { child, kill } = this.process;
    const { closable: sessionId } = this;
    if (!abrupt && sessionId) {
      const closed = this.connection.agent.request("session/close", { sessionId }).catch(() => undefined);
      await atMost(CLOSING_MS, closed);
    }
    child.stdin.end();
    if (!abrupt && !sessionId) await atMost(MOMENT_MS, this.ended);
    kill();
    this.connection.close();
    await this.ended;
  }
}

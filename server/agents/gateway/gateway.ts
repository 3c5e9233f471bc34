import { randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import pLimit from "p-limit";
import type { ModelConnection } from "../../config/model-connection";
import { messageOf } from "../../core/base/errors";
import { makeSocketFolder } from "../../system/socket-folder";
import { anthropic } from "./anthropic";
import { answerWithError, Exchange, type Outcome, type Upstream } from "./exchange";
import { google } from "./google";
import { Intake, Refusal, type Outgoing } from "./intake";
import { openai } from "./openai";

const PROTOCOLS = { anthropic, openai, google, compatible: openai };
const MOST_CONNECTIONS = 128;

/** Neither method may wait for the gateway's `idle` or `close`, since those wait for it. */
export interface Meter {
  /**
   * Asked before each request that costs. A string refuses it, and says why. `estimatedTokens` is a guess at its input, from
   * its size. One that `looksLikeWork` names the chosen model and offers it tools, unlike a request for a title.
   */
  admit(estimatedTokens: number, looksLikeWork: boolean): Promise<string | null>;
  /** Called exactly once for each admitted request, when it has ended in any way. The next `admit` waits for it. */
  settle(outcome: Outcome): Promise<void>;
  /** The gateway itself has refused what a request held, before `admit`. */
  noteRefusal?(message: string): void;
}

/** An outside agent's one way to its model. It adds the key, and counts whatever is sent. */
export interface Gateway {
  /** It serves plain HTTP here. The folder holds nothing else. */
  socket: string;
  /** What the agent is given in place of a key: random, and good for this gateway only. */
  token: string;
  /** Resolves once no request is under way. If the meter has thrown, this throws the same. */
  idle(): Promise<void>;
  /** Cuts off the requests that are under way, and waits until they are settled. */
  close(): Promise<void>;
}

export async function openGateway(connection: ModelConnection, meter: Meter): Promise<Gateway> {
  const protocol = PROTOCOLS[connection.provider];
  const upstream: Upstream = { connection, protocol, hasAnswered: false };
  const token = `holdpoint-${randomBytes(24).toString("hex")}`;
  const intake = new Intake(protocol, connection.id, token);
  // Requests at the same time would each be admitted on the same balance.
  const inTurn = pLimit(1);
  const underWay = new Set<Promise<void>>();
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const meterErrors: unknown[] = [];

  async function admit({ estimatedTokens, looksLikeWork }: Outgoing): Promise<string | null> {
    try {
      if (meterErrors.length === 0) return await meter.admit(estimatedTokens, looksLikeWork);
    } catch (error) {
      meterErrors.push(error);
    }
    return "Holdpoint could not count a request, so it passes on no more.";
  }

  async function settle(outcome: Outcome): Promise<void> {
    try {
      await meter.settle(outcome);
    } catch (error) {
      meterErrors.push(error);
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const outgoing = await intake.take(request).catch((error: unknown) => {
      // Agents try other paths as a matter of course.
      if (error instanceof Refusal && ![401, 404].includes(error.status)) meter.noteRefusal?.(error.message);
      throw error;
    });
    const exchange = new Exchange(upstream, outgoing, response, closed.signal);
    if (!outgoing.endpoint.reader) return exchange.run(() => undefined);
    await inTurn(async () => {
      if (response.destroyed || closed.signal.aborted) return;
      const refusal = await admit(outgoing);
      // Agents try again after a 429, and ask for another login after a 401 or a 403.
      if (refusal !== null) throw new Refusal(400, refusal);
      let settled = Promise.resolve();
      await exchange.run((outcome) => {
        settled = settle(outcome);
      });
      await settled;
    });
  }

  // An agent sends its next request when a tool has finished, and must not meet a connection that is just being closed.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const served: Promise<void> = serve(request, response)
      .catch((error: unknown) => {
        request.resume();
        if (response.headersSent) response.destroy();
        else if (error instanceof Refusal) answerWithError(response, protocol, error.status, error.message);
        else
          answerWithError(response, protocol, 400, `Holdpoint's gateway can't read this request: ${messageOf(error)}`);
      })
      .finally(() => {
        intake.release(request);
        underWay.delete(served);
      });
    underWay.add(served);
  });
  server.maxConnections = MOST_CONNECTIONS;

  const folder = await makeSocketFolder("gateway");
  const socket = join(folder, "socket");
  await once(server.listen(socket), "listening");

  async function allServed(): Promise<void> {
    while (underWay.size > 0) await Promise.all(underWay);
  }

  return {
    socket,
    token,
    async idle() {
      await allServed();
      if (meterErrors.length > 0) throw meterErrors[0];
    },
    async close() {
      server.close();
      closed.abort();
      server.closeAllConnections();
      await allServed();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

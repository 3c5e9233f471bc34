import type { ModelConnection } from "../../config/model-connection";
import { UserFacingError } from "../../core/base/errors";
import { askModel } from "./ask-model";

const PATIENCE_MS = 60_000;

/** Sends one tiny real request. Throws what a person should know if it fails. */
export async function testConnection(connection: ModelConnection): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const outcome = await askModel(connection, {
    system: "You are answering a connection test.",
    messages: [{ role: "user", text: "Reply with the one word OK." }],
    tools: [],
    cacheKey: "connection-test",
    signal,
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    throw new UserFacingError(
      "environment",
      `${connection.name} gave no answer within a minute: check that its server is ready.`,
    );
  });
  if (outcome.type === "model.failed") throw new UserFacingError("environment", outcome.message);
}

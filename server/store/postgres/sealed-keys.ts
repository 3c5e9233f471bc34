import { symmetricDecrypt, symmetricEncrypt } from "better-auth/crypto";
import { variable, type Environment } from "../../config/environment";
import { Saved } from "../../config/stored-settings";
import { UserFacingError } from "../../core/base/errors";

// A team's keys are encrypted under a secret that only its processes have, so a dump of the database doesn't give them away.

const SHORTEST_SECRET = 32;
const MAKE_ONE = 'give every process of the team the same HOLDPOINT_SECRET, such as "openssl rand -hex 32" prints';

function secretOf(env: Environment): string {
  const secret = variable(env, "HOLDPOINT_SECRET");
  if (secret && secret.length >= SHORTEST_SECRET) return secret;
  const cause = secret
    ? `HOLDPOINT_SECRET has fewer than ${SHORTEST_SECRET} characters`
    : "A team's keys, its webhook's address and its MCP servers are stored encrypted, and this process has no secret for that";
  throw new UserFacingError("environment", `${cause}: ${MAKE_ONE}.`);
}

export async function seal(env: Environment, value: unknown): Promise<string> {
  return symmetricEncrypt({ key: secretOf(env), data: JSON.stringify(value) });
}

/** `forget` is the SQL that removes `what`, for a team that has lost its secret. */
export async function unseal(env: Environment, data: string, what: string, forget: string): Promise<unknown> {
  const text = await symmetricDecrypt({ key: secretOf(env), data }).catch(() => {
    throw new UserFacingError(
      "environment",
      `HOLDPOINT_SECRET is not the secret that the team's ${what} were stored under: set that one. If it is lost, run ${forget}, and enter the ${what} again.`,
    );
  });
  return JSON.parse(text);
}

export async function unsealKeys(env: Environment, data: string): Promise<Saved["keys"]> {
  return Saved.shape.keys.parse(await unseal(env, data, "keys", `DELETE FROM "Setting" WHERE name = 'keys'`));
}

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
    : "A team's keys and its webhook's address are stored encrypted, and this process has no secret for that";
  throw new UserFacingError("environment", `${cause}: ${MAKE_ONE}.`);
}

export async function sealKeys(env: Environment, keys: Saved["keys"]): Promise<string> {
  return symmetricEncrypt({ key: secretOf(env), data: JSON.stringify(keys) });
}

export async function unsealKeys(env: Environment, data: string): Promise<Saved["keys"]> {
  const text = await symmetricDecrypt({ key: secretOf(env), data }).catch(() => {
    throw new UserFacingError(
      "environment",
      `HOLDPOINT_SECRET is not the secret that the team's keys were stored under: set that one. If it is lost, run DELETE FROM "Setting" WHERE name = 'keys', and enter the keys again.`,
    );
  });
  return Saved.shape.keys.parse(JSON.parse(text));
}

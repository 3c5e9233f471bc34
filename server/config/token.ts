import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { readJsonFile, writeJsonFile } from "../system/json-file";

const TokenFile = z.object({ token: z.string().min(32) });

export function readToken(home: string): string | null {
  return readJsonFile(join(home, "token.json"), TokenFile)?.token ?? null;
}

/** The secret behind every route. It stays the same across restarts, so that browsers stay signed in. */
export function ensureToken(home: string): string {
  const known = readToken(home);
  if (known) return known;
  const token = randomBytes(32).toString("base64url");
  writeJsonFile(join(home, "token.json"), { token });
  return token;
}

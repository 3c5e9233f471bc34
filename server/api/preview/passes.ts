import { createHmac } from "node:crypto";
import { z } from "zod";
import { sameSecret } from "../../system/same-secret";

/** Admits one signed-in browser to one start of one preview. It opens nothing else. */
const Pass = z.object({
  runId: z.string(),
  label: z.string(),
  /** The application's, in its sandbox. */
  port: z.int(),
  origin: z.string(),
  /** Names the dashboard's session that it lasts for. It is not that session's secret. */
  session: z.string(),
  issuedAt: z.number(),
});
export type Pass = z.infer<typeof Pass>;

/** An address ends up in histories and logs, so what is signed for a link is not good as a cookie. */
type Use = "link" | "cookie";

function signature(secret: string, use: Use, body: string): string {
  return createHmac("sha256", secret).update(`preview ${use} ${body}`).digest("base64url");
}

export function writePass(secret: string, use: Use, pass: Pass): string {
  const body = Buffer.from(JSON.stringify(pass)).toString("base64url");
  return `${body}.${signature(secret, use, body)}`;
}

export function readPass(secret: string, use: Use, text: string | null | undefined): Pass | null {
  const [body = "", given] = (text ?? "").split(".");
  if (!sameSecret(given, signature(secret, use, body))) return null;
  return Pass.parse(JSON.parse(Buffer.from(body, "base64url").toString()));
}

import type { IncomingMessage, ServerResponse } from "node:http";
import type { Team } from "../../store/postgres/team";

/** Health says that the process is alive, and readiness that it can work. Neither is secret, so anyone may ask. */
export async function answerProbe(team: Team, { url }: IncomingMessage, response: ServerResponse): Promise<boolean> {
  if (url !== "/api/health" && url !== "/api/ready") return false;
  const ok = url === "/api/health" || (await team.isReady());
  response.writeHead(ok ? 200 : 503, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify({ ok }));
  return true;
}

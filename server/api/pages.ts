import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { UserFacingError } from "../core/base/errors";
import { packagePath } from "../system/package-root";

export type PageHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** The built dashboard. Next only renders: its pages get all their data from the API, in the browser. */
export async function openPages(): Promise<PageHandler> {
  if (!existsSync(packagePath(".next", "BUILD_ID"))) {
    throw new UserFacingError("environment", 'The dashboard is not built: run "npm run build" in Holdpoint\'s folder.');
  }
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { default: next } = await import("next");
  // Next would otherwise listen for the real server's WebSockets, which are those of previews, and close them.
  const app = next({ dir: packagePath(), dev: false, quiet: true, httpServer: createServer() });
  // Even when told to be quiet, Next says on standard output how long it took to read its settings.
  const log = console.log.bind(console);
  console.log = () => undefined;
  await app.prepare().finally(() => (console.log = log));
  const render = app.getRequestHandler();

  return (request, response) => {
    const nonce = randomBytes(16).toString("base64");
    const policy = [
      "default-src 'self'",
      `script-src 'self' 'nonce-${nonce}'`,
      "style-src 'self' 'unsafe-inline'",
      "img-src 'self' data:",
      "base-uri 'none'",
      "form-action 'self'",
      "frame-ancestors 'none'",
    ].join("; ");
    // Next reads the nonce for its own scripts from the request.
    request.headers["content-security-policy"] = policy;
    response.setHeader("content-security-policy", policy);
    return render(request, response);
  };
}

/** A page for someone who can't load the dashboard. `message` must be Holdpoint's own words. */
export function noticePage(message: string): string {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Holdpoint</title>
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 32rem; margin: 20vh auto; padding: 0 1rem">
<main><h1 style="font-size: 1.25rem">Holdpoint</h1><p>${message}</p></main>`;
}

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./listen";

// What the stand-ins for GitHub and GitLab share.

/** The first of the routes, such as "GET /projects/{id}", that fits, with the parameters in its path. */
export function matchRoute(routes: string[], method: string, path: string) {
  const given = `${method} ${path}`.split("/");
  for (const route of routes) {
    const parts = route.split("/");
    if (parts.length !== given.length || !parts.every((part, at) => part[0] === "{" || part === given[at])) continue;
    const named = parts.flatMap((part, at) =>
      part[0] === "{" ? [[part.slice(1, -1), decodeURIComponent(given[at])]] : [],
    );
    return { route, parameters: Object.fromEntries(named) };
  }
  throw new Error(`The stand-in has no route for ${method} ${path}.`);
}

/** One page of a list, and the header that links to the next. */
export function pageOf(list: unknown[], url: URL, usualSize: number) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? usualSize), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  return {
    entries: list.slice((page - 1) * size, page * size),
    headers: list.length > page * size ? { link: `<${next}>; rel="next"` } : {},
  };
}

/** Another origin, where a forge keeps its files. `asked` has the headers of each request. */
export async function startStorage() {
  const files = new Map<string, string | Buffer>();
  const asked = [];
  const server = await listen(
    createServer(({ url, headers }, response) => {
      asked.push(headers);
      response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
    }),
  );
  function put(content: string | Buffer): string {
    const path = `/${files.size}?signature=1`;
    files.set(path, content);
    return `${server.url}${path}`;
  }
  return { ...server, asked, put };
}

/** Whatever `handle` throws is a mistake in the client or in the stand-in, and `close` throws it again. */
export async function serveApi(handle) {
  const mistakes: Error[] = [];
  const server = await listen(
    createServer(async (request, response) => {
      try {
        const body = await text(request).catch(() => null);
        const url = new URL(request.url, `http://${request.headers.host}`);
        if (body !== null)
          await handle(
            { method: request.method, headers: request.headers, url, body: body ? JSON.parse(body) : undefined },
            response,
          );
      } catch (error) {
        mistakes.push(error);
        response.writeHead(418, { "content-type": "application/json" }).end(JSON.stringify({ message: error.message }));
      }
    }),
  );
  return {
    url: server.url,
    async close() {
      await server.close();
      if (mistakes.length > 0) throw mistakes[0];
    },
  };
}

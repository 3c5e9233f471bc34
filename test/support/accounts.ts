import { createTRPCClient, httpLink } from "@trpc/client";

export const PASSWORD = "a long enough password";

export const clientWith = (url, headers) =>
  createTRPCClient({ links: [httpLink({ url: `${url}/api/trpc`, headers })] });

/** Keeps cookies as a browser does. `url` is a function, since a server that restarts has a new port. */
export function visitor(url) {
  const jar = new Map();
  const self = {
    get headers() {
      return jar.size > 0 ? { cookie: [...jar].map((cookie) => cookie.join("=")).join("; ") } : {};
    },
    get api() {
      return clientWith(url(), self.headers);
    },
    async fetch(path, init = {}) {
      const headers = { ...self.headers, ...init.headers };
      const response = await fetch(new URL(path, url()), { redirect: "manual", ...init, headers });
      for (const cookie of response.headers.getSetCookie()) jar.set(...cookie.match(/^([^=]+)=([^;]*)/).slice(1));
      return response;
    },
    async auth(route, body, init = {}) {
      const headers = { "content-type": "application/json", origin: url() };
      const response = await self.fetch(`/api/auth/${route}`, {
        ...init,
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      return { status: response.status, ...(await response.json()) };
    },
    async open(link) {
      const { pathname, search } = new URL(link);
      await self.fetch(pathname + search);
      return self;
    },
    async join(link, { name = "Test User", email = "user@example.com" } = {}) {
      const { status, message } = await (
        await self.open(link)
      ).auth("sign-up/email", { name, email, password: PASSWORD });
      if (status !== 200) throw new Error(message);
      return Object.assign(self, { person: { name, email } });
    },
  };
  return self;
}

let invited = 0;

/** A new person in the team of an app. */
export async function addPerson(app, role) {
  const person = { name: `Test ${role} ${++invited}`, email: `${role}${invited}@example.com` };
  const { link } = await app.api.team.invite.mutate({ email: person.email, role });
  return visitor(() => app.server.url).join(link, person);
}

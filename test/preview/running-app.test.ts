import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startApp } from "../../server/preview/running-app";
import { prismaProject } from "../services/projects";
import { openProject } from "../support/gate";
import { canTestContainment } from "../support/machine";
import { WHOLE } from "../support/sample";

const SERVER = `import fs from "node:fs";
import http from "node:http";
let asked = 0;
http.createServer((request, response) => {
  if (++asked <= 2) return response.writeHead(503).end("Compiling");
  if (request.method === "POST") return request.pipe(response);
  if (request.url === "/endless") return response.write("x".repeat(100_000));
  if (request.url === "/quit") process.exit(0);
  const { GREETING, LENT } = process.env;
  const [made, seeded] = ["made.log", "seeded.log"].map((name) => fs.existsSync(name) && fs.readFileSync(name, "utf8"));
  response.end(JSON.stringify({ GREETING, LENT, made, seeded, sees: fs.existsSync(request.url.slice(1)) }));
}).listen(process.env.PORT, () => console.log("\\x1b[32mListening\\x1b[0m"));`;

function ask({ socket }, path, body) {
  return new Promise((resolve, reject) => {
    const options = { socketPath: socket, path, method: body ? "POST" : "GET", agent: false };
    request(options, (response) => resolve(text(response)))
      .on("error", reject)
      .end(body);
  });
}

/** Leaves with the answer unread, as a browser does when a page is closed. */
function hangUpOn({ socket }) {
  const client = connect({ path: socket }).on("error", () => undefined);
  client.write("GET /endless HTTP/1.1\r\nhost: localhost\r\n\r\n");
  return once(client, "data").then(() => client.destroy());
}

describe.runIf(canTestContainment())("an application", () => {
  let project;
  beforeAll(async () => {
    project = await openProject({
      ...prismaProject("sqlite"),
      "holdpoint.json": { prepare: ["printf yes > made.log"], preview: "node server.js" },
      "prisma.config.js": `export default { migrations: { seed: "sh seed.sh" }, datasource: { url: process.env.NOTES_URL } };`,
      "seed.sh": 'grep -q Note "${NOTES_URL#file:}" && printf migrated > seeded.log',
      ".env.example": "GREETING=hello\nLENT=an-example",
      "server.js": SERVER,
    });
  });
  afterAll(() => project.close());

  test("is prepared and seeded, gets example variables but nothing lent, and can't see its socket", async () => {
    project.workspace.machine.env = { ...project.workspace.machine.env, LENT: "a-real-secret" };
    const base = await project.base({}, { variables: ["LENT"], copy: [".env"] });
    const app = await startApp(await base.contextOf());

    expect(JSON.parse(await ask(app, `/${dirname(app.socket)}`))).toEqual({
      GREETING: "hello",
      LENT: "an-example",
      made: "yes",
      seeded: "migrated",
      sees: false,
    });
    const large = "0123456789".repeat(500_000);
    const echoes = await Promise.all([ask(app, "/", large), ask(app, "/", "small")]);
    expect([echoes[0] === large, echoes[1]]).toEqual([true, "small"]);
    expect(app.log()).toMatch(/\$ node server\.js\nListening\n$/);
    expect(app.warnings).toEqual([]);

    // The whole sweep is more than HTTP/2 lets a client reset in one go.
    for (let round = 0; round < (WHOLE ? 12 : 1); round++)
      await Promise.all(Array.from({ length: 100 }, () => hangUpOn(app)));
    expect(await ask(app, "/", "still there")).toBe("still there");

    await expect(ask(app, "/quit")).rejects.toThrow();
    await app.ended;
    expect(existsSync(dirname(app.socket))).toBe(false);
  });

  test("that can't start says why, and a change has no say in the command", async () => {
    const base = await project.base();
    const change = {
      "seed.sh": "exit 1",
      "server.js": 'console.error("No such table"); process.exit(3);',
      "holdpoint.json": { preview: "echo other" },
    };

    await expect(startApp(await base.contextOf(change))).rejects.toThrow(
      /^The application ended with exit code 3 before it answered\. The seed failed[^]*node server\.js\nNo such table$/,
    );
  });
});

import { afterAll, beforeAll, expect, test } from "vitest";
import { blobId } from "../../server/store/blobs";
import { cheapParts } from "../support/cheap-parts";
import { startHoldpoint } from "../support/holdpoint";
import { answer, command, finish, plan, write } from "../support/model-server";
import { QUICK } from "../support/scripts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>\n';

let app, run;
beforeAll(async () => {
  app = await startHoldpoint({ files: QUICK, parts: cheapParts() });
  const attachments = [{ name: "shot.svg", base64: PIXEL }];
  run = await app.run([plan(), write("logo.svg", SVG), command("rm notes.txt"), finish()], { attachments });
});
afterAll(() => app.close());

test("a run's paths and cited files are its base with its change, wherever the target has moved", async () => {
  app.model.play(answer("See logo.svg:1, src/math.js and notes.txt."));
  const { id: runId } = await app.settle(await app.api.runs.ask.mutate({ runId: run.id, question: "Where?" }));
  app.repository.commit({ "src/math.js": "later\n", "login.txt": "later\n" });
  const read = (path) => app.api.files.read.query({ runId, path });

  expect(await app.api.files.search.query({ place: { runId }, query: "log" })).toEqual(["logo.svg"]);
  expect(await app.api.files.cited.query({ runId })).toEqual(["src/math.js", "logo.svg"]);
  expect([(await read("logo.svg")).text, (await read("src/math.js")).text]).toEqual([SVG, QUICK["src/math.js"]]);
  for (const path of ["notes.txt", "package.json"]) await expect(read(path)).rejects.toThrow("cites no file");
});

test("only an image is served as one, and only to someone who is signed in", async () => {
  const get = (blob, headers = app.headers) => fetch(`${app.server.url}/api/images/${blob}`, { headers });
  const [{ blob }] = run.attachments;

  const image = await get(blob);

  expect(Object.fromEntries(image.headers)).toMatchObject({
    "content-type": "image/png",
    "x-content-type-options": "nosniff",
  });
  expect(Buffer.from(await image.arrayBuffer()).toString("base64")).toBe(PIXEL);
  expect([(await get(blob, {})).status, (await get(blobId(Buffer.from(SVG)))).status]).toEqual([401, 404]);
});

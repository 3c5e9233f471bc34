import { describe, expect, test } from "vitest";
import { definitionsFor, toolFor } from "../../server/agents/builtin/tools/catalog";
import { whyNoRoomForPicture } from "../../server/core/run/builtin/context-budget";
import { dueErrands } from "../../server/core/run/errands";
import { evolve } from "../../server/core/run/evolve";
import { askForPictures } from "../../server/core/run/pictures";
import { effectOf } from "../../server/runner/replay/effects";
import { called, result, startProvider, user } from "../models/provider";
import { given, green } from "../stories/story";
import { TWO } from "../support/scripts";

const plain = given({}, [...TWO, green()]).state();
const previewed = { ...plain, setup: { ...plain.setup, profile: { ...plain.setup.profile, preview: "vite" } } };
const after = (run, ...events) =>
  events.reduce((state, event) => evolve(state, { seq: state.seq + 1, at: 0, actor: "harness", event }), run);
const STARTED = { type: "errand.started", errand: "pictures" };
const ENDED = { type: "errand.ended", errand: "pictures", problem: null };
const isDue = (run) => dueErrands(run).includes("pictures");

test("only a project with a preview gets pictures, and only its agent hears of pages", () => {
  expect([plain, previewed].map(isDue)).toEqual([false, true]);
  expect(JSON.stringify(definitionsFor(plain))).not.toMatch(/view_page|pages/);
  expect(toolFor(plain, "view_page")).toMatchObject({ error: "unknown_tool" });
  expect(JSON.stringify(definitionsFor(previewed))).toMatch(/"view_page".*"pages"/);
  expect(() => askForPictures(plain, ["/"])).toThrow("No web application was found");
});

test("a page that a person names is taken once, also if others are being taken", () => {
  const done = after(previewed, STARTED, ENDED);
  expect(isDue(done)).toBe(false);

  const asked = after(done, ...askForPictures(done, ["/a"]));
  expect(isDue(asked)).toBe(true);
  expect(askForPictures(asked, ["/a"])).toEqual([]);

  const working = after(asked, STARTED);
  const askedMeanwhile = after(working, ...askForPictures(working, ["/b"]));
  expect(askedMeanwhile.errands.pictures).toEqual(working.errands.pictures);
  expect(isDue(after(askedMeanwhile, ENDED))).toBe(true);
  expect(isDue(after(askedMeanwhile, ENDED, STARTED, ENDED))).toBe(false);
  expect(() => askForPictures(after(done, { type: "run.cancelled" }), ["/c"])).toThrow("only while");
});

test("a replay takes a look at a page as recorded, and needs no browser", () => {
  const replayed = (name) => {
    const parts = [{ type: "tool-call", callId: "1", name, input: '{"path":"/"}' }];
    const run = after(previewed, { type: "model.replied", parts, truncated: false, usage: null, cost: null });
    const event = { type: "tool.finished", callId: "1", name, target: "/", error: null, output: "" };
    return effectOf(null, null, run, { event, actor: "harness" }, undefined) !== null;
  };

  expect(["read_file", "view_page"].map(replayed)).toEqual([true, false]);
});

describe("a tool's picture", () => {
  const picture = (blob) =>
    user(`[picture of ${blob}]`, [{ name: blob, mediaType: "image/jpeg", blob, fromTool: true }]);

  test("is not sent into a small context, or one that holds many", () => {
    const room = (contextTokens, pictures) =>
      whyNoRoomForPicture({ contextTokens, messages: Array(pictures).fill(picture("a")), inbox: [] });

    expect([room(128_000, 19), room(128_000, 20), room(8000, 0)].map(Boolean)).toEqual([false, true, true]);
  });

  test.each([
    ["takes one at most", 1, [2, 1, 1]],
    ["takes none", 0, [2, 1, 0, 0]],
  ])("doesn't block a run whose server %s", async (_, most, sent) => {
    const countIn = (body) => JSON.stringify(body).split("data:image/jpeg").length - 1;
    const refusal = { status: 400, body: { error: { message: "Too many images" } } };
    const { ask, chats } = await startProvider({ answer: (body) => (countIn(body) > most ? refusal : undefined) });
    const request = {
      messages: [user("Go."), called("1"), result("1"), picture("a"), called("2"), result("2"), picture("b")],
      images: new Map(["a", "b"].map((blob) => [blob, Buffer.from(blob)])),
    };

    for (let turn = 0; turn < 2; turn++)
      expect(await ask("compatible:local", request)).toMatchObject({ type: "model.replied" });

    expect(chats.map(countIn)).toEqual(sent);
    expect(JSON.stringify(chats.at(-1))).toContain("The image a can't be shown to you.");
  });
});

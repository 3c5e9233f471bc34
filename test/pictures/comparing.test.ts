import { describe, expect, test } from "vitest";
import { UserFacingError } from "../../server/core/base/errors";
import { NO_PICTURES } from "../../server/core/model/pictures";
import { followPictures } from "../../server/core/run/pictures";
import { picturesOf } from "../../server/core/views/pictures";
import { findChromium } from "../../server/preview/pictures/chromium";
import { Comparison } from "../../server/preview/pictures/comparison";
import { newProblems } from "../../server/preview/pictures/problems";
import { differences } from "../../server/preview/pictures/program/differences";
import { temporaryFolder } from "../support/machine";

describe("the differences between two pictures", () => {
  /** A white page with boxes, each as `[x, y, width, height, shade]`. */
  function page(height, ...boxes) {
    const data = new Uint8Array(200 * height * 4).fill(255);
    for (const [left, top, width, rows, shade = 0] of boxes)
      for (let y = top; y < top + rows; y++)
        for (let x = left; x < left + width; x++) data.fill(shade, (y * 200 + x) * 4, (y * 200 + x) * 4 + 3);
    return { width: 200, height, data };
  }
  const TITLE = [10, 10, 100, 10];

  test("are marked however faint, and only where they are", () => {
    const mark = { x: 150, y: 60, width: 20, height: 8 };

    expect(differences(page(100, TITLE), page(100, TITLE))).toEqual({ before: [], after: [] });
    expect(differences(page(100, TITLE), page(100, TITLE, [150, 60, 20, 8, 248])).after).toEqual([mark]);
  });

  test("include a full stop, and not a faint speck", () => {
    const withDot = (shade) => differences(page(100, TITLE), page(100, TITLE, [150, 60, 2, 2, shade])).after.length;

    expect([withDot(0), withDot(240)]).toEqual([1, 0]);
  });

  test("leave out what a new part has only pushed down", () => {
    const before = page(200, TITLE, [10, 40, 60, 10], [10, 70, 30, 10]);
    const after = page(200, TITLE, [20, 40, 150, 10, 90], [10, 70, 60, 10], [10, 100, 30, 10]);

    expect(differences(before, after)).toEqual({ before: [], after: [{ x: 20, y: 40, width: 150, height: 10 }] });
  });

  test("include empty space that has grown", () => {
    const { after } = differences(page(60, TITLE, [10, 40, 60, 10]), page(60, TITLE, [10, 48, 60, 10]));

    expect(after).toEqual([{ x: 0, y: 20, width: 200, height: 28 }]);
  });
});

test("a problem is not new if the base has it with another id, query or line", () => {
  const listed = (...texts) => texts.map((text) => ({ kind: "request", text }));
  const known = listed("GET /api/cm3x9a7b1?t=1: 404", "At /src/a.ts?v=1:10:4 it broke");
  const found = listed("GET /api/zq81k2m4p?t=2: 404", "At /src/a.ts?v=2:12:4 it broke", "GET /api/zq81k2m4p: 500");

  expect(newProblems([...found, ...found], known)).toEqual(listed("GET /api/zq81k2m4p: 500"));
});

describe("a comparison", () => {
  /** Each side is `{ path: page }` or an error. A page is what it shows, or `{ shows, status, links, errors }`. */
  function compare(routes, sides) {
    let run = { pictures: NO_PICTURES, errands: {} };
    const visits = [];
    const open = async (side, signal) => {
      if (sides[side] instanceof Error) throw sides[side];
      const visit = async ({ path, picture }) => {
        signal.throwIfAborted();
        visits.push(`${side} ${path}`);
        const given = sides[side][path] ?? { status: 404 };
        const {
          shows = "",
          status = 200,
          links = [],
          errors = [],
          sentTo = null,
        } = given.length ? { shows: given } : given;
        const bytes = Buffer.from(typeof shows === "function" ? shows() : shows);
        const problems = errors.map((text) => ({ kind: "console", text }));
        return {
          status,
          sentTo,
          failure: null,
          links,
          problems,
          picture: picture && { bytes, height: 9, pageHeight: 9 },
        };
      };
      const marks = (a, b) => (a.equals(b) ? [] : [{ x: 0, y: 0, width: 5, height: 5 }]);
      return {
        app: { warnings: [] },
        visit,
        compare: async (a, b) => ({ before: marks(a, b), after: marks(a, b) }),
        close() {},
      };
    };
    const record = async (events) => events.forEach((event) => (run = { ...run, ...followPictures(run, event) }));
    const affected = [...new Set([...routes.after, ...routes.before])].map((route) => ({ route, file: "a.ts" }));
    const comparison = new Comparison({ routes, affected }, run.pictures, { open, record });
    const view = () => picturesOf(run);
    const outcomes = () => Object.fromEntries(view().pages.map(({ route, outcome }) => [route, outcome]));
    return { visits, view, outcomes, run: (signal = new AbortController().signal) => comparison.run(signal) };
  }
  const both = (...routes) => ({ before: routes, after: routes });

  test("says what became of each page, and which errors are new", async () => {
    let ticks = 0;
    const clock = { shows: () => `${ticks++}` };
    const shared = ["/", "/clock", "/broken", "/private"];
    const login = { shows: "Sign in", sentTo: "/login" };
    const { run, view, outcomes } = compare(
      { before: [...shared, "/old"], after: [...shared, "/new"] },
      {
        before: { "/": { errors: ["Old"] }, "/clock": clock, "/broken": "Fine", "/private": login, "/old": "Old" },
        after: {
          ...{ "/": { errors: ["Old", "Fresh"] }, "/clock": clock, "/broken": { status: 500 }, "/private": login },
          "/new": { errors: ["Old", "Its own"] },
        },
      },
    );

    await run();

    expect(outcomes()).toEqual({
      ...{ "/": "same", "/clock": "unsteady", "/broken": "broken" },
      ...{ "/private": "elsewhere", "/new": "new", "/old": "gone" },
    });
    const errors = view().pages.flatMap(({ route, problems }) => problems.map(({ text }) => `${route} ${text}`));
    expect(errors).toEqual(["/ Fresh", "/new Its own"]);
  });

  test("follows each side's own links, and leaves out a route that none leads to", async () => {
    const side = (id, shows) => ({ "/": { links: [`/posts/${id}`] }, [`/posts/${id}`]: shows });
    const { run, view } = compare(both("/posts/[id]", "/users/[id]"), { before: side(1, "A"), after: side(2, "B") });

    await run();

    expect(view()).toMatchObject({
      pages: [{ outcome: "changed", before: { path: "/posts/1" }, after: { path: "/posts/2" } }],
      leftOut: [{ route: "/users/[id]", why: "parameters" }],
    });
  });

  test("keeps the change's pictures if the base can't start", async () => {
    const before = new UserFacingError("environment", "It ended with exit code 1.");
    const { run, view } = compare(both("/"), { before, after: { "/": "Home" } });

    await run();

    expect(view().pages).toMatchObject([{ outcome: "uncompared", after: { pictures: { laptop: {}, phone: {} } } }]);
    expect(view().warnings).toEqual([expect.stringMatching(/^The base could not be started.*exit code 1/)]);
  });

  test("goes on where it was, after it has made way for a check", async () => {
    const stop = new AbortController();
    const stopping = { shows: () => (stop.abort(), "B") };
    const sides = { before: { "/a": "A", "/b": "B" }, after: { "/a": "A", "/b": stopping } };
    const { run, outcomes, visits } = compare(both("/a", "/b"), sides);

    await expect(run(stop.signal)).rejects.toThrow();
    visits.length = 0;
    await run();

    expect(outcomes()).toEqual({ "/a": "same", "/b": "same" });
    expect(visits).not.toContain("after /a");
  });
});

test("a machine with no Chromium is told how to get one", async () => {
  const empty = temporaryFolder();

  await expect(findChromium({ env: { PATH: empty, HOME: empty } })).rejects.toThrow("sudo apt install chromium");
});

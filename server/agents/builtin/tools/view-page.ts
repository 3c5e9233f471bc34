import { z } from "zod";
import { UserFacingError } from "../../../core/base/errors";
import { keepEnds } from "../../../core/base/text";
import { PagePath, Screen, SCREENS } from "../../../core/model/pictures";
import { newProblems } from "../../../preview/pictures/problems";
import type { Look } from "../../../preview/pictures/viewer";
import { blobId } from "../../../store/blobs";
import { bullets, showSections } from "../../sections";
import { defineTool, fail, optional } from "./contract";

const MOST_PRINTED = 2000;
const MOST_MESSAGES = 8;
/** What development servers say on every page. */
const CHATTER = /\[(HMR|Fast Refresh|vite)\]|Download the \w+ DevTools/i;

export const viewPage = defineTool({
  name: "view_page",
  description:
    "Load a page of the app, with your change, in a new browser. You get a picture, the page's text, its console and its failed requests. " +
    "It can't click or type: hold what only those would show with a test. " +
    "The app starts again after an edit, so look once your edits are made. top is the pixel row at which the picture starts.",
  effect: "local",
  phases: ["plan", "edit"],
  needsPackages: true,
  input: z.object({
    path: z.string().pipe(PagePath),
    screen: optional(Screen),
    top: optional(z.int().min(0).max(1_000_000)),
  }),
  output: z.object({
    path: z.string(),
    isThere: z.boolean(),
    report: z.string(),
    picture: z.object({ name: z.string(), bytes: z.instanceof(Buffer), isSent: z.boolean() }).nullable(),
  }),
  errors: ["no_preview", "not_loaded"],
  async run({ path, screen = "laptop", top = 0 }, context) {
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(Math.ceil(Math.min(context.mostMs, 2 ** 30)))]);
    const look = await context.viewer
      .look(await context.snapshot(), { path, screen, top }, { signal, onProgress: context.onProgress })
      .catch((error: unknown) => {
        context.signal.throwIfAborted();
        if (signal.aborted) return fail("not_loaded", "The run's time was up before the page had loaded.");
        if (error instanceof UserFacingError) return fail("no_preview", error.message);
        throw error;
      });
    if (!("picture" in look)) return look;
    if (look.failure) return fail("not_loaded", [look.failure, ...details(look)].join("\n\n"));

    const unsent = await context.whyNoPicture();
    const name = `${path} on a ${screen}`;
    return {
      path,
      isThere: look.status !== 404,
      report: [headline(look, path, screen, unsent), ...details(look)].join("\n\n"),
      picture: look.picture && { name, bytes: look.picture.bytes, isSent: !unsent },
    };
  },
  present: ({ path, isThere, report, picture }) => ({
    output: report,
    picture: picture
      ? { name: picture.name, mediaType: "image/jpeg", blob: blobId(picture.bytes), isSent: picture.isSent }
      : undefined,
    blobs: picture ? [picture.bytes] : [],
    events: isThere ? [{ type: "pages.named", paths: [path] }] : [],
  }),
});

function headline(
  { status, sentTo, picture, warnings }: Look,
  path: string,
  screen: Screen,
  unsent: string | null,
): string {
  const answer = sentTo ? `${path} led to ${sentTo}, which answered ${status}.` : `${path} answered ${status}.`;
  const size = picture && `At a width of ${SCREENS[screen].width} pixels it is ${picture.pageHeight} tall.`;
  const rows =
    picture && picture.height < picture.pageHeight && ` of rows ${picture.top} to ${picture.top + picture.height}`;
  const shown = unsent ? `You get no picture: ${unsent}.` : `A picture${rows || " of all of it"} follows.`;
  return [answer, size, picture && shown, ...warnings].filter(Boolean).join(" ");
}

function details({ problems, messages, outline, printed, status, failure }: Look): string[] {
  const listed = (kind: string): string =>
    bullets(
      newProblems(problems, []).flatMap((problem) =>
        problem.kind === kind ? problem.text.replace(/\n+/g, "\n  ") : [],
      ),
    );
  const hasFailed = failure !== null || (status ?? 0) >= 500 || problems.some(({ text }) => /: 5\d\d$/.test(text));
  return showSections([
    ["Errors in the console", listed("console") || (!failure && "None.")],
    ["Failed requests", listed("request")],
    ["Also in the console", bullets(messages.filter((text) => !CHATTER.test(text)).slice(0, MOST_MESSAGES))],
    ["What the server printed", hasFailed && keepEnds(printed.trim(), MOST_PRINTED)],
    ["The page's text and controls", outline],
  ]);
}

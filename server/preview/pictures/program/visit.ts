import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { messageOf } from "../../../core/base/errors";
import { firstLine, keepEnds } from "../../../core/base/text";
import { PagePath, SCREENS } from "../../../core/model/pictures";
import { MOST, type VisitReply, type VisitRequest } from "../protocol";
import { Watch } from "./watch";

/** A development server compiles a page when it is first asked for. */
const LOAD_SECONDS = 150;
const QUIET_WAIT_MS = 15_000;
const LOOK_SECONDS = 90;
const MOST_SHOTS = 4;

/** What frameworks add to a page in development, and show differently from one moment to the next. */
const DEVELOPMENT_TOOLS = [
  ...["nextjs-portal", "#__next-build-watcher", "#__next-build-indicator", "astro-dev-toolbar"],
  ...["#nuxt-devtools-container", "#__vue-devtools-container__", ".tsqd-parent-container", ".TanStackRouterDevtools"],
];

type Seen = Pick<VisitReply, "links" | "outline" | "picture">;

/** Loads a page in a browser with no cookies or storage, so that no visit depends on an earlier one. */
export async function visit(browser: Browser, origin: string, request: VisitRequest): Promise<VisitReply> {
  const isPhone = request.screen === "phone";
  const context = await browser.newContext({
    viewport: SCREENS[request.screen],
    hasTouch: isPhone,
    reducedMotion: "reduce",
    locale: "en-US",
    timezoneId: "UTC",
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  const over = new AbortController();
  try {
    const page = await context.newPage();
    const watch = new Watch(page, origin);
    let seen: Seen = { links: [], outline: "", picture: null };
    let failure: string | null = null;
    try {
      await page.goto(origin + request.path, { timeout: LOAD_SECONDS * 1000 });
      seen = await Promise.race([lookOnceSettled(page, watch, origin, request), hang(over.signal)]);
    } catch (error) {
      // The whole browser takes an error's status with no body for a failure. The status says all that there is.
      if (!messageOf(error).includes("ERR_HTTP_RESPONSE_CODE_FAILURE")) failure = watch.tidy(explain(error));
    }
    const isElsewhere = !failure && page.url().startsWith("http") && page.url() !== new URL(origin + request.path).href;
    const sentTo = isElsewhere ? watch.tidy(page.url()) : null;
    const { status, problems, messages } = watch;
    return { ...seen, status, sentTo, failure, problems: [...problems.values()], messages: [...messages] };
  } finally {
    over.abort();
    await context.close();
  }
}

/** A script that never ends would keep the page from answering for good. */
async function hang(signal: AbortSignal): Promise<never> {
  await sleep(LOOK_SECONDS * 1000, undefined, { signal });
  throw new Error(`It loaded, and then did not respond for ${LOOK_SECONDS} seconds.`);
}

function explain(error: unknown): string {
  const said = messageOf(error);
  if (said.startsWith("page.goto: Timeout")) return `It did not load within ${LOAD_SECONDS} seconds.`;
  if (said.includes("ERR_NAME_NOT_RESOLVED")) return "It sends the browser to another host, which can't be reached.";
  return firstLine(said.replace(/^\w+\.\w+: /, ""), 300);
}

/** A page may load again at any moment, as when Vite has bundled its packages. */
async function lookOnceSettled(page: Page, watch: Watch, origin: string, request: VisitRequest): Promise<Seen> {
  for (let tries = 1; ; tries++) {
    try {
      await watch.untilQuiet(QUIET_WAIT_MS);
      if (page.url().startsWith("chrome-error:"))
        throw new Error("It sends the browser on to a page that can't be reached.");
      const links = await linksOn(page, origin);
      const picture = request.picture ? await photograph(page, request.picture) : null;
      const outline = request.wantsOutline ? await page.locator("body").ariaSnapshot() : "";
      return { links, picture, outline: keepEnds(outline, MOST.outlineCharacters - 100) };
    } catch (error) {
      if (tries === 3 || !/context was destroyed|navigat/i.test(messageOf(error))) throw error;
    }
  }
}

async function linksOn(page: Page, origin: string): Promise<string[]> {
  const addresses = await page.evaluate(() => [...document.links].map(({ href }) => href));
  const own = [page.url(), ...addresses].filter((address) => address.startsWith(`${origin}/`));
  const paths = new Set(own.map((address) => new URL(address).pathname));
  return [...paths].filter((path) => PagePath.safeParse(path).success).slice(0, MOST.links);
}

async function photograph(
  page: Page,
  { type, top: wanted, mostHeight }: NonNullable<VisitRequest["picture"]>,
): Promise<VisitReply["picture"]> {
  const { width, height: least } = page.viewportSize() ?? SCREENS.laptop;
  const pageHeight = Math.max(least, await page.evaluate(measureOnceDrawn));
  const top = Math.max(0, Math.min(wanted, pageHeight - least));
  // Playwright would hide the caret by an attribute on each field, which React may then report as the page's own fault.
  const style = `${DEVELOPMENT_TOOLS.join(", ")} { display: none !important } * { caret-color: transparent !important }`;
  const options = { type, style, fullPage: true, animations: "disabled", caret: "initial" } as const;
  const shoot = (height: number): Promise<Buffer> =>
    page.screenshot({ ...options, clip: { x: 0, y: top, width, height } });

  let height = Math.min(mostHeight, pageHeight - top);
  let bytes = await shoot(height);
  while (bytes.length > MOST.pictureBytes) bytes = await shoot((height = Math.ceil(height / 2)));
  // Animations that scripts drive can't be turned off, so wait for two pictures that are alike.
  for (let shots = 1, earlier: Buffer | null = null; shots < MOST_SHOTS && !earlier?.equals(bytes); shots++) {
    await sleep(100 * shots ** 2);
    const next = await shoot(height);
    if (next.length > MOST.pictureBytes) break;
    [earlier, bytes] = [bytes, next];
  }
  return { base64: bytes.toString("base64"), top, height, pageHeight };
}

/** Runs in the page. */
async function measureOnceDrawn(): Promise<number> {
  const decoded = [...document.images].map((image) => image.decode());
  const patience = new Promise((resolve) => setTimeout(resolve, 5000));
  await Promise.race([Promise.allSettled([document.fonts.ready, ...decoded]), patience]);
  // Timers may still be at work, as on a progress bar that is about to go.
  await new Promise((resolve) => {
    let still = setTimeout(resolve, 500);
    new MutationObserver(() => {
      clearTimeout(still);
      still = setTimeout(resolve, 500);
    }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(resolve, 3000);
  });
  return document.documentElement.scrollHeight;
}

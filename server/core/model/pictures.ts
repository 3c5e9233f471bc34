import { z } from "zod";
import { BlobId } from "./change";

export const Screen = z.enum(["laptop", "phone"]);
export type Screen = z.infer<typeof Screen>;

export const SCREENS: Record<Screen, { width: number; height: number }> = {
  laptop: { width: 1280, height: 800 },
  phone: { width: 390, height: 844 },
};

/** How many pages are pictured because the change affects them, and how many more may be named. */
export const MOST_PAGES = { affected: 6, named: 12 };

/** A browser drops tabs and line breaks from an address, and takes `//x` and `/\x` for the host x. */
const OF_THIS_HOST = /^\/(?!\/)[^\\\s\p{Cc}]*$/u;

export const PagePath = z
  .string()
  .trim()
  .max(300)
  .regex(OF_THIS_HOST, "Give a path of the app, such as /settings, with one slash at its start and no spaces.");

/** In a picture's pixels. With `isUnsteady`, that part of the base also differs from one load to the next. */
export const Mark = z.object({
  x: z.int().nonnegative(),
  y: z.int().nonnegative(),
  width: z.int().positive(),
  height: z.int().positive(),
  isUnsteady: z.boolean().optional(),
});
export type Mark = z.infer<typeof Mark>;

export const Picture = z.object({
  blob: BlobId,
  width: z.int(),
  height: z.int(),
  /** The page goes on below it. */
  isCut: z.boolean(),
  /** Where it differs from the other side's. */
  marks: z.array(Mark),
});
export type Picture = z.infer<typeof Picture>;

/** An error in the browser's console, or a request that failed. */
export const Problem = z.object({ kind: z.enum(["console", "request"]), text: z.string() });
export type Problem = z.infer<typeof Problem>;

/** One page, on the base or with the change. */
export const PageSide = z.object({
  /** What was asked for. Null if there is no such page on this side, or no address for it was found. */
  path: z.string().nullable(),
  /** Where the browser ended up, if that is elsewhere. */
  sentTo: z.string().nullable(),
  status: z.int().nullable(),
  /** Why there are no pictures. */
  failure: z.string().nullable(),
  pictures: z.partialRecord(Screen, Picture),
});
export type PageSide = z.infer<typeof PageSide>;

export const WantedPage = z.object({
  /** A path, or a route with parameters such as `/posts/[id]`. */
  route: z.string(),
  /** Who named it, or else the changed file that affects it. */
  namedBy: z.enum(["agent", "person"]).optional(),
  file: z.string().optional(),
});
export type WantedPage = z.infer<typeof WantedPage>;

export const PicturedPage = WantedPage.extend({
  after: PageSide,
  /** Null until the base has been tried. */
  before: PageSide.nullable(),
  /** Those that the base lacks, or all of them if the base gave nothing to compare with. */
  problems: z.array(Problem),
});
export type PicturedPage = z.infer<typeof PicturedPage>;

export const LeftOut = z.object({ route: z.string(), why: z.enum(["parameters", "too_many"]) });
export type LeftOut = z.infer<typeof LeftOut>;

export const PicturePlan = z.object({
  pages: z.array(WantedPage),
  /** The first of the pages that are left out, and how many more there are. */
  leftOut: z.array(LeftOut),
  unlisted: z.int(),
  /** The app's files don't tell its routes, so it may have affected pages that nobody knows of. */
  lacksRoutes: z.boolean().optional(),
  /** What went wrong while the application started, without keeping it from starting. */
  warnings: z.array(z.string()),
});
export type PicturePlan = z.infer<typeof PicturePlan>;

/** Pictures of the pages that the change affects. Only `named` outlasts a verdict. */
export interface PicturesState {
  /** The latest first. */
  named: readonly WantedPage[];
  plan: PicturePlan | null;
  pages: readonly PicturedPage[];
  /** A person has asked for more since the errand last began. */
  isAskedAgain: boolean;
}

export const NO_PICTURES: PicturesState = { named: [], plan: null, pages: [], isAskedAgain: false };

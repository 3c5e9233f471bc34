import { z } from "zod";
import { Mark, PagePath, Problem, Screen } from "../../core/model/pictures";

// What Holdpoint and the camera say to each other, as one line of JSON for each request and each reply.
// The camera runs the app's scripts, so its replies are bounded here and believed no further.

export const MOST = {
  pictureBytes: 4 * 1024 * 1024,
  pictureHeight: 5000,
  problems: 30,
  problemCharacters: 1000,
  links: 300,
  marks: 60,
  outlineCharacters: 6000,
};

const Base64 = z.string().max(Math.ceil(MOST.pictureBytes / 3) * 4);
const Text = z.string().max(MOST.problemCharacters);

export const VisitRequest = z.object({
  job: z.literal("visit"),
  path: PagePath,
  screen: Screen,
  /** Left out, the page is only loaded. A model gets a JPEG, which stays small whatever the page shows. */
  picture: z.object({ type: z.enum(["png", "jpeg"]), top: z.int(), mostHeight: z.int() }).optional(),
  wantsOutline: z.boolean().optional(),
});
export type VisitRequest = z.infer<typeof VisitRequest>;

export const CompareRequest = z.object({ job: z.literal("compare"), before: Base64, after: Base64 });

export const CameraRequest = z.discriminatedUnion("job", [VisitRequest, CompareRequest]);
export type CameraRequest = z.infer<typeof CameraRequest>;

export const VisitReply = z.object({
  status: z.int().min(0).max(999).nullable(),
  sentTo: Text.nullable(),
  failure: Text.nullable(),
  problems: z.array(Problem.extend({ text: Text })).max(MOST.problems),
  /** What else the console said. */
  messages: z.array(Text).max(MOST.problems),
  links: z.array(PagePath).max(MOST.links),
  /** The page as a screen reader has it. */
  outline: z.string().max(MOST.outlineCharacters),
  picture: z
    .object({
      base64: Base64,
      top: z.int().nonnegative(),
      height: z.int().positive().max(MOST.pictureHeight),
      pageHeight: z.int().positive(),
    })
    .nullable(),
});
export type VisitReply = z.infer<typeof VisitReply>;

const Marks = z.array(Mark).max(MOST.marks);
export const Differences = z.object({ before: Marks, after: Marks });
export type Differences = z.infer<typeof Differences>;

import { z } from "zod";
import { capacityOf } from "../agents/models/capacity";
import type { ModelConnection } from "../config/model-connection";
import { refuse } from "../core/base/errors";
import { MOST } from "../core/base/size-limits";
import { count, firstLine } from "../core/base/text";
import type { Attachment } from "../core/model/attachment";
import { Route } from "../core/model/conversation";
import type { IssueLink } from "../core/model/forge";
import { goalOfIssue } from "../core/model/issue-goal";
import { quoted } from "../core/model/quoting";
import { IMAGE_TOKENS, promptLimit, USUAL_CONTEXT } from "../core/run/builtin/context-budget";
import { ForgeError, type Forge, type Issue, type IssueImage } from "../landing/forge/forge";
import type { App } from "../runner/app";
import { blobId } from "../store/blobs";
import type { Project } from "../store/projects";
import { imageTypeOf } from "./attachments";
import { issueText, MOST_ISSUE_TOKENS } from "./issue-text";
import { IssueName, readIssue } from "./issues";

/** Of a prompt, for the issue's text and again for its images. No compaction drops either. */
const SHARE = 0.25;
const MOST_NAMED = 10;

export const IssueChoice = z.object({
  link: IssueName,
  /** The comments by people without write access that a person has chosen to pass on. */
  comments: z.array(z.string().max(100)).max(5000).default([]),
});
export type IssueChoice = z.infer<typeof IssueChoice>;

export interface FromIssue {
  goal: string;
  issue: IssueLink;
  attachments: Attachment[];
  blobs: Uint8Array[];
}

/** What the models that work on a task can take in. */
interface Room {
  tokens: number;
  images: number;
  /** The name of one that can't see. */
  blind: string | undefined;
}

/** What an issue gives a task. `attached` counts the files that the person has given already. */
export async function fromIssue(
  app: App,
  project: Project,
  choice: IssueChoice,
  { goal, models, attached }: { goal?: string; models: readonly ModelConnection[]; attached: number },
): Promise<FromIssue> {
  const { forge, issue: whole } = await readIssue(app, project, choice.link);
  const { number, url, isOpen } = whole;
  if (!isOpen && !goal) refuse(`Issue #${number} is closed: reopen it, or give a goal that says what is left to do.`);
  const comments = whole.comments.filter(({ id, mayWrite }) => mayWrite || choice.comments.includes(id));
  const unchosen = whole.comments.length - comments.length;
  const issue = { ...whole, comments };

  const room = await roomIn(models, attached);
  const { text, cuts } = issueText(issue, room.tokens);
  const { images, blobs, missing } = await imagesOf(forge, issue, room);
  const said = [
    !isOpen && `Issue #${number} is closed.`,
    unchosen > 0 &&
      `${count(unchosen, "comment by someone without write access was", "comments by people without write access were")} left out.`,
    ...cuts,
    missing.length > 0 && `${count(missing.length, "image was", "images were")} left out.`,
  ].filter((note) => note !== false);
  const named = missing.slice(0, MOST_NAMED);
  const chosen = comments.flatMap(({ id, mayWrite }) => (mayWrite ? [] : id));
  const file = {
    name: `issue-${number}.txt`,
    text: [text, [...said, ...named.map(quoted)].join("\n")].filter(Boolean).join("\n\n"),
  };
  return {
    goal: goal ?? goalOfIssue(issue),
    issue: { number, url, files: 1 + images.length, chosen, notes: [...said, ...named] },
    attachments: [file, ...images],
    blobs,
  };
}

async function roomIn(models: readonly ModelConnection[], attached: number): Promise<Room> {
  let context = Infinity;
  let blind: string | undefined;
  for (const model of models.filter((_, at) => Route.options[at] !== "summarize")) {
    const { contextTokens, seesImages } = await capacityOf(model);
    context = Math.min(context, contextTokens ?? USUAL_CONTEXT);
    if (seesImages === false) blind = model.name;
  }
  const share = Math.floor(promptLimit(Math.min(context, 2 * USUAL_CONTEXT)) * SHARE);
  const images = Math.min(MOST.attachments - attached - 1, Math.floor(share / IMAGE_TOKENS));
  return { tokens: Math.min(share, MOST_ISSUE_TOKENS), images: blind ? 0 : Math.max(0, images), blind };
}

/** Each gets a name of Holdpoint's, since a prompt names its images outside any quotation. */
async function imagesOf(
  forge: Forge,
  issue: Issue,
  room: Room,
): Promise<{ images: Attachment[]; blobs: Uint8Array[]; missing: string[] }> {
  const ids = issue.comments.map(({ id }) => id);
  const found = await forge.images(issue, ids, room.images).catch((error: unknown): IssueImage[] => {
    if (error instanceof ForgeError) return [{ name: "Any that it has", problem: error.message }];
    throw error;
  });
  const images: Attachment[] = [];
  const blobs: Uint8Array[] = [];
  const missing: string[] = [];
  for (const image of found) {
    const mediaType = "bytes" in image && imageTypeOf(image.bytes);
    if (mediaType) {
      const name = `issue-${issue.number}-${images.length + 1}.${mediaType.replace("image/", "")}`;
      images.push({ name, mediaType, blob: blobId(image.bytes), fromTool: true });
      blobs.push(image.bytes);
    } else {
      const problem = "problem" in image ? image.problem : "It is no PNG, JPEG, GIF or WebP image.";
      missing.push(`${firstLine(image.name, 100)}: ${room.blind ? `${room.blind} can't see images.` : problem}`);
    }
  }
  return { images, blobs, missing };
}

import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Conversation } from "../../../agents/acp/connection";
import { composeOpening, composeSequel } from "../../../agents/acp/prompt";
import { carriedOver, describeSince } from "../../../agents/following";
import { imagesOfPeople } from "../../../agents/sections";
import { keepEnds } from "../../../core/base/text";
import type { EventOf } from "../../../core/run/events";
import type { AcpRun } from "../../../core/run/state";
import type { Session } from "../../session";
import { asidesOf, diffOfRun } from "../other-runs";
import type { TurnLog } from "./turn-log";

const MOST_DIFF = 30_000;

/** Records what the agent is told at the start of a turn, and gives it in the protocol's form. */
export async function tell(
  log: TurnLog,
  { sessionId, savedBy, seesImages }: Conversation,
  model: string,
): Promise<ContentBlock[]> {
  const { session } = log;
  const before = await log.latest();
  const hadOne = before.agent.model !== null;
  const asides = await asidesOf(session, before);
  const background = hadOne ? undefined : await backgroundOf(session, before);
  const events = hadOne && !savedBy ? (await session.journal.readEvents()).map(({ event }) => event) : [];

  let told: Pick<EventOf<"agent.prompted">, "text" | "images"> = { text: "" };
  // It is put together inside the decision, so that no note can arrive unread in between.
  await log.decide((run) => {
    const images = savedBy
      ? [...(run.agent.unanswered?.images ?? []), ...run.work.images.slice(run.agent.told.images)]
      : imagesOfPeople(run);
    const past = { background: background ?? run.agent.background, events };
    const text = savedBy ? composeSequel(run, asides) : composeOpening(run, past, asides);
    told = { text, images: seesImages && images.length > 0 ? images : undefined };
    const conversation = savedBy ? "saved" : hadOne ? "summary" : "new";
    const unseen = seesImages ? [] : images.map(({ name }) => name);
    return [
      {
        type: "agent.prompted",
        conversation,
        sessionId,
        model,
        background,
        ...told,
        ...(unseen.length > 0 && { unseen }),
      },
    ];
  });
  const { text, images = [] } = told;
  const blobs = await session.journal.readBlobs(images.map(({ blob }) => blob));
  return [
    { type: "text", text },
    ...images.map(({ blob, mediaType }): ContentBlock => {
      return { type: "image", mimeType: mediaType, data: Buffer.from(blobs.get(blob) ?? []).toString("base64") };
    }),
  ];
}

/** An ended run's conversation is gone with its `/tmp`, so a follow-up is told what that run was about, and its diff. */
async function backgroundOf(session: Session, { source }: AcpRun): Promise<string | undefined> {
  const earlier = source.follows && (await session.services?.readRun(source.follows));
  if (!earlier) return undefined;
  const diff = keepEnds(await diffOfRun(session, earlier), MOST_DIFF);
  const since = describeSince(earlier, { isQuestion: false, diff, remembers: false });
  return [carriedOver(earlier).background, since, ...(await asidesOf(session, earlier))].join("\n\n");
}

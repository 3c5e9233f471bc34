import { z } from "zod";
import type { Remark } from "../../../core/model/forge";
import { oldestFirst } from "../answers";
import { unless } from "../faults";
import { Recent } from "../recent";
import { WHOLE, type Api } from "./api";
import { Approvals, Discussion, Member, Note, Reviewer, User } from "./shapes";

const DEVELOPER = 30;

/** What GitLab notes when someone gives a verdict. */
const VERDICT_NOTES = { approved: "approved this merge request", changes_requested: "requested changes" };

/** An internal note is hidden from most readers, and what answers it would not be. */
const isSaid = ({ system, internal }: Note): boolean => !system && !internal;

/** The role may come from a group, or from a group that the project is shared with. */
export async function isDeveloper(api: Api, id: number): Promise<boolean> {
  const asking = api.members.show(api.path, id, { includeInherited: true });
  const member = await unless(["permission", "not_found"], api.read(Member, asking));
  return member !== null && member.state === "active" && member.access_level >= DEVELOPER;
}

export class Remarks {
  private readonly writers: Recent<boolean>;

  constructor(private readonly api: Api) {
    this.writers = new Recent(api.line.options.clock);
  }

  async onIssue(number: number): Promise<Remark[]> {
    const { api } = this;
    const listing = api.issueNotes.all(api.path, number, { ...WHOLE, sort: "asc", orderBy: "created_at" });
    const remarks: Remark[] = [];
    for (const note of (await api.read(z.array(Note), listing)).filter(isSaid))
      remarks.push(await this.remarkOf(note, `issues/${number}`));
    return remarks;
  }

  async all(number: number): Promise<Remark[]> {
    const { api } = this;
    const page = `merge_requests/${number}`;
    const discussions = await api.read(z.array(Discussion), api.discussions.all(api.path, number, WHOLE));
    const dated: [number | null, Remark][] = [];
    for (const { id: thread, notes } of discussions)
      for (const note of notes.filter(isSaid))
        dated.push([note.created_at, { ...(await this.remarkOf(note, page)), thread }]);

    // GitLab keeps only how each person stands now. Its note of that gives the time, and tells one round from the next.
    const noted = discussions.flatMap(({ notes }) => notes).filter(({ system }) => system);
    for (const [verdict, user] of await this.verdicts(number)) {
      const note = noted.findLast(({ author, body }) => author.id === user.id && body === VERDICT_NOTES[verdict]);
      dated.push([
        note?.created_at ?? Number.MAX_SAFE_INTEGER,
        {
          id: `review:${note?.id ?? `${verdict}:${user.id}`}`,
          kind: "review",
          author: user.username,
          mayWrite: await this.mayWrite(user),
          text: "",
          url: this.linkTo(page, note),
          verdict,
        },
      ]);
    }
    return oldestFirst(dated);
  }

  async reply(number: number, { thread }: Remark, text: string): Promise<void> {
    const { discussions, notes, path } = this.api;
    await (thread ? discussions.addNote(path, number, thread, text) : notes.create(path, number, text));
  }

  private async verdicts(number: number): Promise<[NonNullable<Remark["verdict"]>, User][]> {
    const { api } = this;
    const asking = api.approvals.showConfiguration(api.path, { mergerequestIId: number });
    const { approved_by } = await api.read(Approvals, asking);
    const reviewers = await api.read(z.array(Reviewer), api.requests.showReviewers(api.path, number));
    return [
      ...approved_by.map(({ user }): ["approved", User] => ["approved", user]),
      ...reviewers
        .filter(({ state }) => state === "requested_changes")
        .map(({ user }): ["changes_requested", User] => ["changes_requested", user]),
    ];
  }

  private async remarkOf(note: Note, page: string): Promise<Remark> {
    const { id, author, body, position, resolved, imported } = note;
    return {
      id: `note:${id}`,
      kind: position ? "line" : "comment",
      author: author.username,
      // An import may put anyone's words under the name of whoever ran it.
      mayWrite: !imported && (await this.mayWrite(author)),
      text: body,
      url: this.linkTo(page, note),
      ...(position && { place: placeOf(position) }),
      ...(typeof resolved === "boolean" && { isResolved: resolved }),
    };
  }

  private linkTo(page: string, note: Note | undefined): string {
    return `${this.api.line.options.site.url}/${this.api.path}/-/${page}${note ? `#note_${note.id}` : ""}`;
  }

  private async mayWrite({ id }: User): Promise<boolean> {
    const { api } = this;
    const isPerson = async (): Promise<boolean> => !(await api.read(User, api.users.show(id))).bot;
    return id > 0 && this.writers.get(String(id), async () => (await isDeveloper(api, id)) && isPerson());
  }
}

function placeOf({
  old_path,
  new_path,
  old_line,
  new_line,
}: NonNullable<Note["position"]>): NonNullable<Remark["place"]> {
  return old_line && !new_line
    ? { path: old_path, side: "old", line: old_line, quote: "" }
    : { path: new_path || old_path, side: "new", line: new_line ?? null, quote: "" };
}

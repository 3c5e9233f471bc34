import { MessageSquare } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import type { ChangeData } from "react-diff-view";
import type { FileView } from "@/server/core/views/view";
import { Button } from "../ui/button";
import { Form, TextArea } from "../ui/form";
import { Code, Prose } from "../ui/text";
import { MOST_QUOTED, placeOf } from "./place-comment";
import type { Draft, Review } from "./use-review";

export function LineCommentBox({
  file: { path, version },
  change,
  draft,
  comments,
  editing,
  onEditing,
}: {
  file: FileView;
  change: ChangeData;
  draft: Draft | undefined;
  comments: NonNullable<Review["comments"]>;
  editing: boolean;
  onEditing: (editing: boolean) => void;
}): ReactNode {
  const keep = (text: string): void => {
    const written = text
      ? [{ path, version, ...placeOf(change), quote: change.content.slice(0, MOST_QUOTED), text }]
      : [];
    comments.set([...comments.drafts.filter((other) => other !== draft), ...written]);
  };
  const save = (text: string): void => {
    keep(text);
    onEditing(false);
  };
  if (draft && !editing) {
    return (
      <div className="flex flex-wrap items-start gap-x-2 px-1">
        <MessageSquare className="mt-1.5 text-busy" />
        <div className="min-w-0 flex-1 basis-28 pt-1">
          <Prose>{draft.text}</Prose>
        </div>
        <Button small look="quiet" onClick={() => onEditing(true)}>
          Edit
        </Button>
        <Button small look="quiet" onClick={() => save("")}>
          Delete
        </Button>
      </div>
    );
  }
  return <Editor initial={draft?.text ?? ""} onKeep={keep} onDone={save} />;
}

/** What is typed becomes a comment as soon as the person turns to anything else. Each key would redraw the whole diff. */
function Editor({
  initial,
  onKeep,
  onDone,
}: {
  initial: string;
  onKeep: (text: string) => void;
  onDone: (text: string) => void;
}): ReactNode {
  const [original] = useState(initial);
  const unkept = useRef<string | null>(null);
  const keep = (): void => {
    if (unkept.current !== null) onKeep(unkept.current.trim());
    unkept.current = null;
  };
  const finish = (text: string): void => {
    unkept.current = null;
    onDone(text);
  };
  const onLeave = useEffectEvent(keep);
  useEffect(() => {
    const leave = (): void => onLeave();
    window.addEventListener("pagehide", leave);
    return () => {
      window.removeEventListener("pagehide", leave);
      leave();
    };
  }, []);
  return (
    <Form className="flex flex-col gap-2" onSubmit={(field) => finish(field("comment"))}>
      <TextArea
        bare
        autoFocus
        name="comment"
        label="Comment"
        rows={2}
        defaultValue={original}
        onChange={({ target }) => (unkept.current = target.value)}
        onBlur={keep}
        placeholder="What should change here?"
      />
      <div className="flex flex-wrap items-center gap-2">
        <Button small type="submit" look="primary">
          Add the comment
        </Button>
        <Button small onClick={() => finish(original)}>
          Discard
        </Button>
        <span className="text-xs text-muted">Comments are sent when you request changes.</span>
      </div>
    </Form>
  );
}

/** A comment whose line the diff doesn't show. It is still sent, with the line as it was. */
export function StrayComment({
  draft,
  comments,
}: {
  draft: Draft;
  comments: NonNullable<Review["comments"]>;
}): ReactNode {
  return (
    <div className="flex flex-wrap items-start gap-x-2 border-b px-3 py-2">
      <MessageSquare className="mt-1.5 text-busy" />
      <div className="min-w-0 flex-1 basis-28 pt-1">
        <p className="text-muted wrap-anywhere">
          On line {draft.line}, which is not in this diff: <Code>{draft.quote.trim()}</Code>
        </p>
        <Prose>{draft.text}</Prose>
      </div>
      <Button small look="quiet" onClick={() => comments.set(comments.drafts.filter((other) => other !== draft))}>
        Delete
      </Button>
    </div>
  );
}

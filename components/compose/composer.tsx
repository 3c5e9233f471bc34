import clsx from "clsx";
import { File as FileIcon, FileText, Folder, Paperclip, X } from "lucide-react";
import { useEffect, useRef, useState, type ClipboardEvent, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import type { Place } from "@/server/api/routers/files";
import { MOST } from "@/server/core/base/size-limits";
import { count } from "@/server/core/base/text";
import { Button } from "../ui/button";
import { FieldFault, SENT, useWiring } from "../ui/form";
import { Notice, Refusal } from "../ui/states";
import { readUpload, withUpload } from "./read-file";
import { useCompletion, type Completion } from "./use-completion";
import type { Message } from "./use-message";

interface Props {
  message: Message;
  /** Whose paths @ completes. */
  place: Place | undefined;
  label: string;
  /** The label is for screen readers only. */
  bare?: boolean;
  placeholder?: string;
  rows?: number;
  autoFocus?: boolean;
  /** Why it was not taken. */
  error?: { message: string } | null;
  /** The button that sends it. With one the box is a chat's: Enter sends, and Shift+Enter begins a line. */
  send?: ReactNode;
}

/** The box in which a person speaks to the agent. It belongs in a `Form`. */
export function Composer({ message, place, label, bare, error = null, send, rows = 2, ...props }: Props): ReactNode {
  const wiring = useWiring("goal,question,note,text,attachments", true);
  const { id } = wiring;
  const area = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState<number | null>(null);
  const [reading, setReading] = useState(0);
  const [problems, setProblems] = useState<string[]>([]);
  const [isOver, setIsOver] = useState(false);
  const completion = useCompletion(message.text, caret, place);
  const { paths, active } = completion;
  const { markSent } = message;
  useEffect(() => {
    const form = area.current?.form;
    form?.addEventListener(SENT, markSent);
    return () => form?.removeEventListener(SENT, markSent);
  }, [markSent]);

  async function attach(files: readonly File[]): Promise<void> {
    const room = Math.max(0, MOST.attachments - message.files.length);
    setProblems(files.length > room ? [`Attach at most ${count(MOST.attachments, "file")} at a time.`] : []);
    setReading((batches) => batches + 1);
    for (const file of files.slice(0, room)) {
      await readUpload(file).then(
        (upload) => message.changeFiles((known) => withUpload(known, upload)),
        (fault: Error) => setProblems((known) => [...known, `${file.name} ${fault.message}`]),
      );
    }
    setReading((batches) => batches - 1);
  }

  function pick(path: string): void {
    const completed = completion.complete(path);
    flushSync(() => message.setText(completed.text));
    area.current?.setSelectionRange(completed.caret, completed.caret);
    setCaret(completed.caret);
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (event.nativeEvent.isComposing || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const path = paths[active];
    const take = (): void => void (path && !completion.isBehind && pick(path));
    // A phone's keyboard has no other way to begin a line.
    const sends = send && !matchMedia("(pointer: coarse)").matches;
    const actions: Record<string, (() => void) | undefined> =
      path || completion.isBehind
        ? {
            ArrowDown: () => completion.move(1),
            ArrowUp: () => completion.move(-1),
            Escape: completion.dismiss,
            Enter: take,
            Tab: take,
          }
        : { Enter: sends ? () => area.current?.form?.requestSubmit() : undefined };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  function onPaste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData;
    // An office program puts a picture of the copied text beside the text.
    if (files.length === 0 || (types.includes("text/html") && types.includes("text/plain"))) return;
    event.preventDefault();
    void attach([...files]);
  }

  return (
    <div aria-busy={reading > 0 || message.isLoading} className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className={bare ? "sr-only" : "font-medium"}>
        {label}
      </label>
      <div
        className={clsx(
          "relative rounded-md border border-edge/60 outline-offset-1 outline-busy has-[textarea:focus-visible]:outline-2",
          isOver ? "bg-busy-soft outline-2 outline-dashed" : "bg-surface",
        )}
        onDragOver={(event) => {
          if (!event.dataTransfer.types.includes("Files")) return;
          event.preventDefault();
          setIsOver(true);
        }}
        onDragLeave={() => setIsOver(false)}
        onDrop={(event) => {
          setIsOver(false);
          if (event.dataTransfer.files.length === 0) return;
          event.preventDefault();
          void attach([...event.dataTransfer.files]);
        }}
      >
        <textarea
          {...props}
          {...wiring}
          {...{ rows, onKeyDown, onPaste }}
          ref={area}
          value={message.text}
          aria-autocomplete="list"
          aria-controls={paths.length > 0 ? `${id}-paths` : undefined}
          aria-activedescendant={paths.length > 0 ? `${id}-paths-${active}` : undefined}
          onChange={({ target }) => {
            message.setText(target.value);
            setCaret(target.selectionStart);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onBlur={() => setCaret(null)}
          style={{ minHeight: `calc(${rows}lh + 0.5rem)` }}
          className="block field-sizing-content max-h-72 w-full resize-none px-2.5 pt-2 outline-none max-sm:text-base"
        />
        <Chips message={message} onRemoved={() => area.current?.focus()} />
        <div className="flex items-center gap-1 p-1">
          <Button small look="quiet" busy={reading > 0} onClick={() => picker.current?.click()}>
            {reading === 0 && <Paperclip />}
            Attach
          </Button>
          <input
            ref={picker}
            hidden
            multiple
            type="file"
            onChange={({ target }) => {
              void attach([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <p id={`${id}-hint`} className="@container min-w-0 flex-1 truncate text-xs text-muted">
            <span className="@max-xs:hidden">Paste or drop images and text files. </span>@ finds a path.
          </p>
          {send}
        </div>
        <Paths id={`${id}-paths`} completion={completion} onPick={pick} />
      </div>
      <FieldFault id={id} />
      {problems.length > 0 && <Notice tone="bad">{problems.join("\n")}</Notice>}
      <Refusal error={error} />
    </div>
  );
}

function Chips({ message, onRemoved }: { message: Message; onRemoved: () => void }): ReactNode {
  if (message.files.length === 0) return null;
  return (
    <ul aria-label="Attached files" className="flex flex-wrap gap-1.5 px-2 pt-1">
      {message.files.map((file, index) => (
        <li key={index} className="flex h-12 max-w-full items-center gap-2 rounded-md border bg-page pr-0.5 pl-1.5">
          {file.imageType ? (
            <img alt="" src={`data:${file.imageType};base64,${file.base64}`} className="size-9 rounded object-cover" />
          ) : (
            <FileText className="text-muted" />
          )}
          <span className="truncate text-xs">{file.name}</span>
          <Button
            small
            look="quiet"
            aria-label={`Remove ${file.name}`}
            onClick={() => {
              message.changeFiles((files) => files.filter((other) => other !== file));
              onRemoved();
            }}
          >
            <X />
          </Button>
        </li>
      ))}
    </ul>
  );
}

function Paths({
  id,
  completion: { paths, active },
  onPick,
}: {
  id: string;
  completion: Completion;
  onPick: (path: string) => void;
}): ReactNode {
  return (
    <>
      <p aria-live="polite" className="sr-only">
        {paths.length > 0 && `${count(paths.length, "path")}. Choose with the arrow keys and Enter.`}
      </p>
      {paths.length > 0 && (
        <ul
          id={id}
          // The box may be at the foot of the window.
          ref={(list) => list?.scrollIntoView({ block: "nearest" })}
          role="listbox"
          aria-label="Paths"
          // The box keeps the focus, and with it the caret.
          onMouseDown={(event) => event.preventDefault()}
          className="absolute inset-x-0 top-full z-30 mt-1.5 rounded-lg border bg-surface p-1 shadow-lg"
        >
          {paths.map((path, index) => (
            <li
              key={path}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => onPick(path)}
              className="flex min-h-8 cursor-pointer items-center gap-2 rounded-md px-2 py-1 font-mono text-xs wrap-anywhere hover:bg-page aria-selected:bg-raised"
            >
              {path.endsWith("/") ? <Folder className="text-muted" /> : <FileIcon className="text-muted" />}
              {path}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

import { useEffect, useRef, useState } from "react";
import { keepDraft, keptNames, readDraft, readText } from "../data/use-stored";
import { keepFiles, pointerOf, unsentFiles, type Upload } from "./unsent-files";

export type { Upload };

/** What a person is about to say. */
export interface Message {
  text: string;
  files: Upload[];
  /** The files from before a reload have yet to be read. */
  isLoading: boolean;
  setText: (text: string) => void;
  /** For code that may run twice between two renders. */
  changeText: (change: (text: string) => string) => void;
  changeFiles: (change: (files: Upload[]) => Upload[]) => void;
  /** The box calls this as its form is submitted. */
  markSent: () => void;
  /** The code that sends it must call this. It leaves what was added while the message was on its way. */
  clear: () => void;
  discard: () => void;
}

type Content = Pick<Message, "text" | "files">;

/** This browser keeps the text and the files under the name `draft`. Mount it afresh for another name. */
export function useMessage(draft: string, initial: Partial<Content> = {}): Message {
  const [kept] = useState(() => unsentFiles(draft));
  const [isLoading, setLoading] = useState(kept instanceof Promise);
  const [content, setContent] = useState<Content>(() => ({
    text: readText(readDraft(draft)) || (initial.text ?? ""),
    files: kept instanceof Promise ? [] : (kept ?? initial.files ?? []),
  }));
  // Files are read and commands are answered long after the render that began them.
  const latest = useRef(content);
  const sent = useRef<Content | null>(null);

  useEffect(() => {
    if (!(kept instanceof Promise)) return;
    void kept.then((files) => {
      latest.current = { ...latest.current, files: [...new Set([...files, ...latest.current.files])] };
      setContent(latest.current);
      setLoading(false);
    });
  }, [kept]);

  function update(change: Partial<Content>): void {
    latest.current = { ...latest.current, ...change };
    setContent(latest.current);
    if (change.text !== undefined) keepDraft(draft, change.text || null, "browser");
  }

  function remove(gone: Content): void {
    const { text, files } = latest.current;
    const left = files.filter((file) => !gone.files.includes(file));
    update({ text: text.startsWith(gone.text) ? text.slice(gone.text.length).trimStart() : text, files: left });
    keepFiles(draft, left.length > 0 ? left : null);
    sent.current = null;
  }

  return {
    ...content,
    isLoading,
    setText: (text) => update({ text }),
    changeText: (change) => update({ text: change(latest.current.text) }),
    changeFiles(change) {
      update({ files: change(latest.current.files) });
      keepFiles(draft, latest.current.files);
    },
    markSent() {
      sent.current = latest.current;
    },
    clear: () => remove(sent.current ?? latest.current),
    discard: () => remove(latest.current),
  };
}

/** Adds a message to the draft of a box that is not in view. */
export async function addToDraft(draft: string, { text, files }: Content): Promise<void> {
  keepDraft(draft, [readText(readDraft(draft)), text].filter(Boolean).join("\n\n") || null, "browser");
  if (files.length > 0) keepFiles(draft, [...((await unsentFiles(draft)) ?? []), ...files]);
}

/** The drafts whose names start like this, and that hold text or files. */
export function messagesUnder(start: string): string[] {
  const withFiles = keptNames(pointerOf(start)).map((name) => name.slice(pointerOf("").length));
  return [...new Set([...keptNames(start), ...withFiles])];
}

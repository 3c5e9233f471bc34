import { useState } from "react";
import { store, useDraft } from "../data/use-stored";

export interface Upload {
  name: string;
  base64: string;
  /** Set for an image that the page can show. The server goes by the bytes. */
  imageType?: string;
}

/** What a person is about to say. */
export interface Message {
  text: string;
  files: Upload[];
  setText: (text: string) => void;
  changeFiles: (change: (files: Upload[]) => Upload[]) => void;
  /** The code that sends it must call this. */
  clear: () => void;
}

/** Files are too large for the browser's storage. They outlast a dialog or a visit to another page, but not a reload. */
const unsentFiles = new Map<string, Upload[]>();

/** This browser keeps the text under the name `draft`. Mount it afresh for another name. */
export function useMessage(draft: string, initial: { text?: string; files?: Upload[] } = {}): Message {
  const [kept, keep] = useDraft(draft);
  // Read once, so that another tab's typing never replaces this one's.
  const [text, setText] = useState(kept || (initial.text ?? ""));
  const [files, setFiles] = useState(unsentFiles.get(draft) ?? initial.files ?? []);
  return {
    text,
    files,
    setText(next) {
      setText(next);
      keep(next);
    },
    changeFiles(change) {
      const next = change(unsentFiles.get(draft) ?? files);
      unsentFiles.set(draft, next);
      setFiles(next);
    },
    clear() {
      store(draft, null);
      unsentFiles.delete(draft);
      setText("");
      setFiles([]);
    },
  };
}

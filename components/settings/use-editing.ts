import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { editsBetween, isSame, type Edit } from "@/server/core/base/edits";
import { valueAt, type Fault } from "@/server/core/base/faults";
import { faultsOf } from "../data/api";
import { useFormDraft, type FormDraft, type Texts } from "../data/use-form-draft";
import type { Fields } from "../ui/form";

export interface Change<Value> {
  wanted: Value;
  edits: Edit[];
}

export interface Editing<Value> {
  draft: FormDraft;
  /** What saving now would send. */
  change: Change<Value>;
  submit: () => void;
  /** For `SaveRow`. */
  save: { isPending: boolean; isSuccess: boolean; error: { message: string } | null; reset: () => void };
}

/**
 * A form over something that others can change too. Fields that are left alone follow what is saved, and are not written. Each
 * changed value goes with what it was, so the server can tell a clash. Once that has been shown, saving again replaces theirs.
 */
export function useEditing<Value extends object>({
  name,
  saved,
  shown,
  read,
  send,
}: {
  /** Under which the draft is kept. */
  name: string;
  /** As the server has it. */
  saved: object;
  /** The same, as the texts of the fields. */
  shown: Texts;
  /** Makes of such texts a value with the shape of `saved`, or of a part of it. */
  read: (field: Fields, texts: Texts) => Value;
  /** It must not resolve until `saved` is up to date. */
  send: (change: Change<Value>) => Promise<unknown>;
}): Editing<Value> {
  const draft = useFormDraft(name, shown);
  const [clashes, setClashes] = useState<readonly Fault[]>([]);
  const valueOf = (texts: Texts): Value => read((field) => (texts[field] ?? "").trim(), texts);
  const wanted = valueOf(draft.texts);
  const present = valueOf(shown);
  const edits = editsBetween(valueOf(draft.before), wanted).map(({ path, was }): Edit => {
    const known = clashes.findLast((fault) => isSame(fault.path, path))?.clash;
    if (known) return { path, was: known.theirs };
    // A text need not read back exactly as it was saved.
    return { path, was: isSame(was, valueAt(present, path)) ? valueAt(saved, path) : was };
  });
  const change = { wanted, edits };
  const save = useMutation<unknown, Error, Texts>({
    mutationFn: () => send(change),
    onSuccess(_, sent) {
      draft.clear(sent);
      setClashes([]);
    },
    onError: (error) => setClashes([...clashes, ...faultsOf(error).filter(({ clash }) => clash)]),
  });
  const reset = (): void => {
    save.reset();
    setClashes([]);
  };
  return { draft, change, submit: () => save.mutate(draft.texts), save: { ...save, reset } };
}

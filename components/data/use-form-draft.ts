import { keepDraft, readDraft, useKeptDraft } from "./use-stored";

/** A form's fields by name. A ticked box is "on". */
export type Texts = Record<string, string>;

/** The fields that a person has changed, each with the text that it had before. */
type Changed = Record<string, { text: string; from: string }>;

/** What a person has typed into a form and not yet sent. A `Form` that is given one binds its named fields to it. */
export interface FormDraft {
  /** What each field holds. One that is not changed follows `saved`. */
  texts: Texts;
  /** What each field held when the person began to change it. */
  before: Texts;
  isChanged: (field: string) => boolean;
  hasChanges: boolean;
  set: (field: string, text: string, how?: { initial?: string; isSecret?: boolean }) => void;
  /** The code that sends the form must call this. Given what was `sent`, it leaves what has been typed since. */
  clear: (sent?: Texts) => void;
}

/** An address with a password, or a variable or an option that is given one. */
const HOLDS_SECRET = /:\/\/[^\s/]+@|(key|token|secret|password)\w*=/i;

const asChanged = (stored: unknown): Changed => (stored ?? {}) as Changed;

/** This tab keeps the fields under `name`, through a reload too. Secrets are kept only in the page's memory. */
export function useFormDraft(name: string, saved: Texts = {}): FormDraft {
  const open = `form:${name}`;
  const secret = `secrets:${name}`;
  const changed = Object.entries({ ...asChanged(useKeptDraft(open)), ...asChanged(useKeptDraft(secret)) });
  const update = (change: (fields: Changed, place: string) => Changed): void => {
    for (const place of [open, secret]) {
      const fields = change(asChanged(readDraft(place)), place);
      keepDraft(place, Object.keys(fields).length > 0 ? fields : null, place === open ? "tab" : "memory");
    }
  };
  const isChanged = (field: string): boolean =>
    changed.some(([other, { text }]) => other === field && text !== saved[field]);
  return {
    texts: { ...saved, ...Object.fromEntries(changed.map(([field, { text }]) => [field, text])) },
    before: { ...saved, ...Object.fromEntries(changed.map(([field, { from }]) => [field, from])) },
    isChanged,
    hasChanges: changed.some(([field]) => isChanged(field)),
    set(field, text, { initial = "", isSecret = false } = {}) {
      const present = saved[field] ?? initial;
      const began = changed.find(([other]) => other === field)?.[1].from ?? present;
      // To type the old text again, after someone else has changed it, is to change theirs.
      const entry = { text, from: text === began ? present : began };
      const home = isSecret || HOLDS_SECRET.test(`${text} ${entry.from}`) ? secret : open;
      update((fields, place) => ({
        ...Object.fromEntries(Object.entries(fields).filter(([other]) => other !== field)),
        ...(place === home && text !== present && { [field]: entry }),
      }));
    },
    clear(sent) {
      update((fields) =>
        Object.fromEntries(
          Object.entries(fields)
            .filter(([field, { text }]) => sent && text !== sent[field])
            .map(([field, { text, from }]) => [field, { text, from: sent?.[field] ?? from }]),
        ),
      );
    },
  };
}

import { createContext, use, useCallback, useState, type ChangeEvent } from "react";
import type { Fault } from "@/server/core/base/faults";
import { faultsOf } from "../data/api";
import type { FormDraft } from "../data/use-form-draft";

/** A refusal's faults, by the id of the field that each is about, and those for which the form has no field. */
interface Placed {
  error: unknown;
  atFields: ReadonlyMap<string, string>;
  elsewhere: Fault[];
}

interface Faults {
  placed: Placed | null;
  /** Shows each fault of this refusal at its field. Returns the function that takes them away again. */
  place: (error: unknown) => (() => void) | undefined;
  dismiss: (fieldId: string) => void;
}

/** What a `Form` shares with its fields. */
export const FormContext = createContext<Partial<Faults> & { draft?: FormDraft }>({});

/**
 * A field's `data-about` lists the parts of a request that it gives, such as "maxCost" or "done.text". The one that is
 * furthest down a fault's path wins, and then the longer.
 */
function fieldFor({ path }: Fault, fields: readonly HTMLElement[]): HTMLElement | undefined {
  const whole = `.${path.join(".")}.`;
  const matches = fields.flatMap((field) =>
    (field.dataset.about ?? "")
      .split(",")
      .map((part) => ({ field, start: whole.lastIndexOf(`.${part}.`), length: part.length }))
      .filter(({ start, length }) => start >= 0 && length > 0),
  );
  return matches.sort((a, b) => b.start + b.length - a.start - a.length || b.length - a.length)[0]?.field;
}

export function useFaults(formId: string): Faults {
  const [placed, setPlaced] = useState<Placed | null>(null);
  const place = useCallback<Faults["place"]>(
    (error) => {
      const fields = [...(document.getElementById(formId)?.querySelectorAll<HTMLElement>("[data-about]") ?? [])].filter(
        (field) => !field.closest("[hidden]"),
      );
      const found = faultsOf(error).map((fault) => ({ fault, field: fieldFor(fault, fields) }));
      const faulty = fields.filter((field) => found.some((one) => one.field === field));
      if (faulty.length === 0) return undefined;
      setPlaced({
        error,
        atFields: new Map(found.toReversed().flatMap(({ fault, field }) => (field ? [[field.id, fault.message]] : []))),
        elsewhere: found.flatMap(({ fault, field }) => (field ? [] : fault)),
      });
      // A `Fold` opens at this event, after which the field can take the focus.
      for (const field of faulty) field.dispatchEvent(new Event("invalid"));
      requestAnimationFrame(() => faulty[0]?.focus());
      return () => setPlaced((shown) => (shown?.error === error ? null : shown));
    },
    [formId],
  );
  const dismiss = (fieldId: string): void => {
    if (placed?.atFields.has(fieldId))
      setPlaced({ ...placed, atFields: new Map([...placed.atFields].filter(([id]) => id !== fieldId)) });
  };
  return { placed, place, dismiss };
}

interface Bindable {
  name?: string;
  type?: string;
  disabled?: boolean;
  value?: unknown;
  defaultValue?: unknown;
  onChange?: (event: never) => void;
}

/** The props of a named field, with its text kept in its form's draft, if the form has one. */
export function useBound<Props extends Bindable>(props: Props, secret?: boolean): Props {
  const { draft } = use(FormContext);
  const { name, type, disabled, value, defaultValue, onChange } = props;
  if (!draft || !name || value !== undefined || disabled) return props;
  const initial = typeof defaultValue === "string" || typeof defaultValue === "number" ? String(defaultValue) : "";
  return {
    ...props,
    defaultValue: undefined,
    value: draft.texts[name] ?? initial,
    "data-changed": draft.isChanged(name) || undefined,
    onChange(event: ChangeEvent<HTMLInputElement>) {
      draft.set(name, event.target.value, { initial, isSecret: secret ?? type === "password" });
      onChange?.(event as never);
    },
  };
}

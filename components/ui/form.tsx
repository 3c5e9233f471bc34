import clsx from "clsx";
import { Check, ChevronDown, ChevronRight } from "lucide-react";
import { Checkbox as RadixCheckbox, Collapsible, ToggleGroup } from "radix-ui";
import { use, useId, useState, type ComponentProps, type ReactNode } from "react";
import { readNumber } from "@/server/core/base/typed-number";
import type { FormDraft } from "../data/use-form-draft";
import { FormContext, useBound, useFaults } from "./form-context";
import { submitOnCtrlEnter } from "./shortcut";

// 16 px on a phone, which would otherwise zoom in on every field.
const CONTROL =
  "w-full min-w-0 rounded-md border border-edge/60 bg-surface px-2.5 max-sm:text-base disabled:bg-raised aria-invalid:border-bad";

export interface Labelled {
  label: string;
  hint?: ReactNode;
  /** For code, paths and commands. */
  mono?: boolean;
  /** The label is for screen readers only. */
  bare?: boolean;
  className?: string;
  /** The parts of the request that it gives, with commas between. A refusal of one is shown here. By default, its name. */
  about?: string;
  /** It is one of a row of narrow fields, so a refusal goes under the whole row. */
  inRow?: boolean;
}

interface Wiring {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: true;
  "data-about"?: string;
}

/** Why what is in the field with this id was refused, if it was. */
export function FieldFault({ id, className }: { id: string; className?: string }): ReactNode {
  const fault = use(FormContext).placed?.atFields.get(id);
  return (
    fault && (
      <p id={`${id}-fault`} role="alert" className={clsx("text-xs font-medium wrap-anywhere text-bad", className)}>
        {fault}
      </p>
    )
  );
}

/** Ties a control to its hint and to its `FieldFault`. */
export function useWiring(about: string | undefined, hasHint: boolean): Wiring {
  const id = useId();
  const isFaulty = use(FormContext).placed?.atFields.has(id);
  const descriptions = clsx(isFaulty && `${id}-fault`, hasHint && `${id}-hint`);
  return {
    id,
    "aria-describedby": descriptions || undefined,
    "aria-invalid": isFaulty || undefined,
    "data-about": about,
  };
}

function Field({
  label,
  hint,
  bare,
  className,
  about,
  inRow,
  children,
}: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const wiring = useWiring(about, Boolean(hint));
  const { id } = wiring;
  return (
    <>
      <div className={clsx("flex min-w-0 flex-col gap-1.5", className)}>
        <label htmlFor={id} className={bare ? "sr-only" : "font-medium"}>
          {label}
        </label>
        {children(wiring)}
        {!inRow && <FieldFault id={id} />}
        {hint && (
          <p id={`${id}-hint`} className="text-xs text-muted">
            {hint}
          </p>
        )}
      </div>
      {inRow && <FieldFault id={id} className="order-last col-span-full basis-full" />}
    </>
  );
}

const textStyle = (mono?: boolean): { spellCheck?: boolean; autoCapitalize?: string } =>
  mono ? { spellCheck: false, autoCapitalize: "off" } : {};

/** Parts a field's own props from those of its control. */
function split<Props extends Labelled & { name?: string }>(props: Props): [Labelled, Omit<Props, keyof Labelled>] {
  const { label, hint, mono, bare, className, about = props.name, inRow, ...rest } = props;
  return [{ label, hint, mono, bare, className, about, inRow }, rest];
}

export function Input(props: Labelled & ComponentProps<"input">): ReactNode {
  const [field, control] = split(useBound(props));
  const { mono } = field;
  return (
    <Field {...field}>
      {(wiring) => (
        <input {...wiring} {...textStyle(mono)} {...control} className={clsx(CONTROL, "h-9", mono && "font-mono")} />
      )}
    </Field>
  );
}

/** The text of one that is `secret` is never put in the browser's storage. */
export function TextArea({
  secret,
  ...props
}: Labelled & ComponentProps<"textarea"> & { secret?: boolean }): ReactNode {
  const [field, control] = split(useBound(props, secret));
  const { mono } = field;
  return (
    <Field {...field}>
      {(wiring) => (
        <textarea
          rows={3}
          {...wiring}
          {...textStyle(mono)}
          {...control}
          className={clsx(CONTROL, "py-2", mono && "font-mono")}
        />
      )}
    </Field>
  );
}

/** Uses the browser's own select, which works best on a phone. */
export function Select(props: Labelled & ComponentProps<"select">): ReactNode {
  const [field, control] = split(useBound(props));
  return (
    <Field {...field}>
      {(wiring) => (
        <div className="relative">
          <select {...wiring} {...control} className={clsx(CONTROL, "h-9 appearance-none truncate pr-8")} />
          <ChevronDown className="pointer-events-none absolute top-2.5 right-2.5 text-muted" />
        </div>
      )}
    </Field>
  );
}

export function Checkbox({
  label,
  hint,
  onChange,
  ...props
}: Omit<RadixCheckbox.CheckboxProps, "onChange"> & {
  label: ReactNode;
  hint?: ReactNode;
  onChange?: (checked: boolean) => void;
}): ReactNode {
  const id = useId();
  const { draft } = use(FormContext);
  const { name, disabled, defaultChecked } = props;
  const initial = defaultChecked ? "on" : "";
  const bound = draft &&
    name && {
      checked: (disabled && defaultChecked !== undefined ? initial : (draft.texts[name] ?? initial)) !== "",
      "data-changed": draft.isChanged(name) || undefined,
    };
  return (
    <div className="flex items-start gap-2">
      <RadixCheckbox.Root
        id={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        {...props}
        {...bound}
        onCheckedChange={(checked) => {
          if (name) draft?.set(name, checked === true ? "on" : "", { initial });
          onChange?.(checked === true);
        }}
        className="mt-0.5 grid size-4 shrink-0 place-items-center rounded border border-edge bg-surface disabled:opacity-50 data-[state=checked]:border-ink data-[state=checked]:bg-ink"
      >
        <RadixCheckbox.Indicator>
          <Check className="size-3 text-surface" strokeWidth={3.5} />
        </RadixCheckbox.Indicator>
      </RadixCheckbox.Root>
      <div className="min-w-0">
        <label htmlFor={id} className="cursor-pointer">
          {label}
        </label>
        {hint && (
          <p id={`${id}-hint`} className="text-xs text-muted">
            {hint}
          </p>
        )}
      </div>
    </div>
  );
}

/** One of a few choices, all in view. */
export function Segments<Value extends string>({
  label,
  value,
  choices,
  onChange,
}: {
  label: string;
  value: Value;
  choices: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(next) => next && onChange(next as Value)}
      className="inline-flex w-fit flex-wrap rounded-md bg-raised p-0.5"
    >
      {choices.map(([choice, text]) => (
        <ToggleGroup.Item
          key={choice}
          value={choice}
          className="h-7 rounded px-2.5 text-xs font-medium whitespace-nowrap text-muted hover:text-ink data-[state=on]:bg-surface data-[state=on]:text-ink data-[state=on]:shadow-xs"
        >
          {text}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}

/** `keep` leaves the content in the page while it is folded, so that its fields are still sent. */
export function Fold({
  title,
  open,
  keep,
  children,
}: {
  title: ReactNode;
  open?: boolean;
  keep?: true;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(open ?? false);
  // Neither a refused field nor one that was changed before a reload may stay out of sight.
  const [openIfChanged] = useState(() => (root: HTMLElement | null) => {
    if (root?.querySelector("[data-changed]")) setOpen(true);
  });
  return (
    <Collapsible.Root ref={openIfChanged} open={isOpen} onOpenChange={setOpen} onInvalid={() => setOpen(true)}>
      <Collapsible.Trigger className="group flex min-h-6 items-center gap-1 text-left font-medium text-muted hover:text-ink">
        <ChevronRight className="transition-transform group-data-[state=open]:rotate-90" />
        {title}
      </Collapsible.Trigger>
      {/* In a form that is only for reading, the trigger is disabled too. */}
      <Collapsible.Content forceMount={keep} className="pt-2 data-[state=closed]:hidden [fieldset:disabled_&]:block!">
        {children}
      </Collapsible.Content>
    </Collapsible.Root>
  );
}

/** A form's fields by name, trimmed. A box that is not ticked is "". */
export type Fields = (name: string) => string;

/** The event at a form whose submission goes ahead. */
export const SENT = "holdpoint-sent";

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return (name) => ((data.get(name) as string | null) ?? "").trim();
}

/**
 * The server judges what is entered, so that the page and the terminal give the same message for the same mistake. With a
 * `draft`, each named field keeps its text there.
 */
export function Form({
  onSubmit,
  onChange,
  draft,
  className,
  ...props
}: Omit<ComponentProps<"form">, "onSubmit" | "id"> & {
  onSubmit: (field: Fields, form: HTMLFormElement) => void;
  draft?: FormDraft;
}): ReactNode {
  const id = useId();
  const faults = useFaults(id);
  return (
    <FormContext value={{ ...faults, draft }}>
      <form
        noValidate
        {...props}
        id={id}
        className={className ?? "flex flex-col gap-4"}
        onKeyDown={submitOnCtrlEnter}
        onChange={(event) => {
          faults.dismiss(event.target.id);
          onChange?.(event);
        }}
        onSubmit={(event) => {
          event.preventDefault();
          // React passes a dialog's submit on to the form that opened it.
          event.stopPropagation();
          // A part that is busy, such as a box that is reading a file, would be sent unfinished.
          if (event.currentTarget.querySelector("[type=submit]:is(:disabled, [aria-disabled]), [aria-busy=true]"))
            return;
          event.currentTarget.dispatchEvent(new Event(SENT));
          onSubmit(fieldsOf(event.currentTarget), event.currentTarget);
        }}
      />
    </FormContext>
  );
}

/** Text that is no number is sent as it is, for the server to refuse. As NaN it would arrive as null, which lifts a limit. */
export function numberOrText(text: string): number {
  return readNumber(text) ?? (text as unknown as number);
}

export function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

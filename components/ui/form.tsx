import clsx from "clsx";
import { Check, ChevronDown, ChevronRight } from "lucide-react";
import { Checkbox as RadixCheckbox, Collapsible, ToggleGroup } from "radix-ui";
import { useId, type ComponentProps, type ReactNode } from "react";
import { submitOnCtrlEnter } from "./shortcut";

// 16 px on a phone, which would otherwise zoom in on every field.
const CONTROL = "w-full min-w-0 rounded-md border border-edge/60 bg-surface px-2.5 max-sm:text-base disabled:bg-raised";

export interface Labelled {
  label: string;
  hint?: ReactNode;
  /** For code, paths and commands. */
  mono?: boolean;
  /** The label is for screen readers only. */
  bare?: boolean;
  className?: string;
}

function Field({
  label,
  hint,
  bare,
  className,
  children,
}: Labelled & { children: (ids: { id: string; "aria-describedby"?: string }) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className={clsx("flex min-w-0 flex-col gap-1.5", className)}>
      <label htmlFor={id} className={bare ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

const textStyle = (mono?: boolean): { spellCheck?: boolean; autoCapitalize?: string } =>
  mono ? { spellCheck: false, autoCapitalize: "off" } : {};

export function Input({ label, hint, mono, bare, className, ...props }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Field {...{ label, hint, bare, className }}>
      {(ids) => (
        <input {...ids} {...textStyle(mono)} {...props} className={clsx(CONTROL, "h-9", mono && "font-mono")} />
      )}
    </Field>
  );
}

export function TextArea({
  label,
  hint,
  mono,
  bare,
  className,
  ...props
}: Labelled & ComponentProps<"textarea">): ReactNode {
  return (
    <Field {...{ label, hint, bare, className }}>
      {(ids) => (
        <textarea
          rows={3}
          {...ids}
          {...textStyle(mono)}
          {...props}
          className={clsx(CONTROL, "py-2", mono && "font-mono")}
        />
      )}
    </Field>
  );
}

/** Uses the browser's own select, which works best on a phone. */
export function Select({ label, hint, bare, className, ...props }: Labelled & ComponentProps<"select">): ReactNode {
  return (
    <Field {...{ label, hint, bare, className }}>
      {(ids) => (
        <div className="relative">
          <select {...ids} {...props} className={clsx(CONTROL, "h-9 appearance-none truncate pr-8")} />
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
  return (
    <div className="flex items-start gap-2">
      <RadixCheckbox.Root
        id={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        {...props}
        onCheckedChange={(checked) => onChange?.(checked === true)}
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
  return (
    <Collapsible.Root defaultOpen={open}>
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

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return (name) => ((data.get(name) as string | null) ?? "").trim();
}

/** The server judges what is entered, so that the page and the terminal give the same message for the same mistake. */
export function Form({
  onSubmit,
  className,
  ...props
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: (field: Fields, form: HTMLFormElement) => void }): ReactNode {
  return (
    <form
      noValidate
      {...props}
      className={className ?? "flex flex-col gap-4"}
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes a dialog's submit on to the form that opened it.
        event.stopPropagation();
        // A part that is busy, such as a box that is reading a file, would be sent unfinished.
        if (event.currentTarget.querySelector("[type=submit]:disabled, [aria-busy=true]")) return;
        onSubmit(fieldsOf(event.currentTarget), event.currentTarget);
      }}
    />
  );
}

export function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import { useRef, type ComponentProps, type ReactNode } from "react";
import { Link } from "./link";
import { Key, useShortcut } from "./shortcut";

const LOOKS = {
  primary: "bg-ink text-surface hover:bg-ink/85",
  plain: "border bg-surface shadow-xs hover:bg-raised",
  danger: "border bg-surface text-bad shadow-xs hover:bg-bad-soft",
  quiet: "text-muted hover:bg-raised hover:text-ink",
};

interface Style {
  look?: keyof typeof LOOKS;
  small?: boolean;
  /** A key that presses it. */
  shortcut?: string;
}

export function buttonClass({ look = "plain", small }: Style): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors",
    "disabled:opacity-50 aria-disabled:opacity-50",
    small ? "h-7 px-2 text-xs" : "h-9 px-3",
    LOOKS[look],
  );
}

export function Button({
  look,
  small,
  shortcut,
  busy,
  className,
  children,
  ...props
}: Style & ComponentProps<"button"> & { busy?: boolean }): ReactNode {
  const key = useRef<HTMLElement>(null);
  useShortcut(shortcut, () => key.current?.closest("button")?.click());
  return (
    <button
      type="button"
      {...props}
      aria-keyshortcuts={shortcut}
      // A disabled button would lose the focus, and someone at the keyboard their place.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : props.onClick}
      className={clsx(buttonClass({ look, small }), className)}
    >
      {busy && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
      {shortcut && <Key ref={key}>{shortcut}</Key>}
    </button>
  );
}

export function LinkButton({
  look,
  small,
  shortcut,
  children,
  ...props
}: Style & ComponentProps<typeof Link>): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useShortcut(shortcut, () => link.current?.click());
  return (
    <Link {...props} ref={link} aria-keyshortcuts={shortcut} className={buttonClass({ look, small })}>
      {children}
      {shortcut && <Key>{shortcut}</Key>}
    </Link>
  );
}

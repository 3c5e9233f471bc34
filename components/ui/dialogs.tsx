import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { useState, type ReactNode } from "react";
import { Button } from "./button";
import { Form, type Fields } from "./form";
import { Refusal } from "./states";

/** A menu closes as its item opens a dialog, so there the focus goes back to the menu's own button. */
function openerNow(): Element | null {
  const button = document.activeElement?.closest("[role=menu]")?.getAttribute("aria-labelledby");
  return button ? document.getElementById(button) : document.activeElement;
}

export function Modal({
  title,
  description,
  wide,
  onClose,
  children,
}: {
  title: string;
  description: ReactNode;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  // There is no trigger for Radix to return the focus to, since a modal is opened by being rendered.
  const [opener] = useState(openerNow);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 grid items-start justify-items-center overflow-y-auto bg-[#000]/50 p-3 sm:pt-[12vh]">
          <Dialog.Content
            // A stray tap must not throw away what someone has typed.
            onInteractOutside={(event) => wide || event.preventDefault()}
            // Escape closes a list of completions first.
            onEscapeKeyDown={(event) =>
              document.activeElement?.hasAttribute("aria-activedescendant") && event.preventDefault()
            }
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className={`relative flex w-full min-w-0 flex-col gap-4 rounded-xl border bg-surface p-5 shadow-xl ${wide ? "max-w-4xl" : "max-w-lg"}`}
          >
            <div className="pr-8">
              <Dialog.Title className="text-base font-semibold wrap-anywhere">{title}</Dialog.Title>
              <Dialog.Description className="mt-1 text-muted">{description}</Dialog.Description>
            </div>
            {children}
            <Button small look="quiet" aria-label="Close" className="absolute top-4 right-4" onClick={onClose}>
              <X />
            </Button>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** Asks before a command, with any fields that it needs. It stays open, with the reason, if the command is refused. */
export function Confirm({
  verb,
  danger,
  command,
  onConfirm,
  children,
  ...modal
}: {
  title: string;
  description: ReactNode;
  wide?: boolean;
  verb: string;
  danger?: boolean;
  command: { isPending: boolean; error: { message: string } | null };
  onConfirm: (field: Fields) => void;
  onClose: () => void;
  children?: ReactNode;
}): ReactNode {
  return (
    <Modal {...modal}>
      <Form onSubmit={onConfirm}>
        {children}
        <Refusal error={command.error} />
        <div className="flex flex-wrap justify-end gap-2">
          <Button onClick={modal.onClose}>Back</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} busy={command.isPending}>
            {verb}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

import type { LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";

export interface MenuItem {
  icon: LucideIcon;
  label: string;
  onSelect: () => void;
}

/** `children` is the button that opens it. */
export function Dropdown({ items, children }: { items: MenuItem[]; children: ReactNode }): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          className="z-30 min-w-48 rounded-lg border bg-surface p-1 shadow-lg"
        >
          {items.map(({ icon: Icon, label: text, onSelect }) => (
            <DropdownMenu.Item
              key={text}
              onSelect={onSelect}
              className="flex h-9 cursor-pointer items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-raised"
            >
              <Icon className="text-muted" />
              {text}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

import { Ellipsis } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import type { MenuItem } from "./dropdown";
import { useModule } from "./on-demand";

/** The page doesn't wait for the dropdown's code. The button is disabled until that has loaded. */
export function Menu({
  label,
  small,
  items,
}: {
  label: string;
  small?: boolean;
  items: (MenuItem | false | null)[];
}): ReactNode {
  const Dropdown = useModule("dropdown", () => import("./dropdown")).data?.Dropdown;
  const offered = items.filter((item) => !!item);
  if (offered.length === 0) return null;
  const button = (
    <Button aria-label={label} small={small} look={small ? "quiet" : "plain"} disabled={!Dropdown}>
      <Ellipsis />
    </Button>
  );
  return Dropdown ? <Dropdown items={offered}>{button}</Dropdown> : button;
}

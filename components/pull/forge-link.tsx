import type { ReactNode } from "react";

/** Goes to a page of the forge. `url` must be one of the `url` fields, and never something found in a text. */
export function ForgeLink({ url, children }: { url: string | null; children: ReactNode }): ReactNode {
  if (!url) return children;
  return (
    <a href={url} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

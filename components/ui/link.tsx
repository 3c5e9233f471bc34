import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";

/** Every page is rendered on request, so Next's prefetching would cost two requests for each link and save none. */
export function Link(props: Omit<ComponentProps<typeof NextLink>, "prefetch">): ReactNode {
  return <NextLink {...props} prefetch={false} />;
}

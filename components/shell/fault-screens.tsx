"use client";

import type { ReactNode } from "react";
import { Button, LinkButton } from "../ui/button";
import { Page } from "../ui/layout";
import { Pre } from "../ui/text";

export function NotFoundScreen(): ReactNode {
  return (
    <Page narrow title="There is no such page" lead="Every run can be found in the history.">
      <div>
        <LinkButton href="/history">Open the history</LinkButton>
      </div>
    </Page>
  );
}

export function ErrorScreen({ error }: { error: Error }): ReactNode {
  return (
    <Page narrow title="This page could not be shown" lead="Your runs are not affected.">
      <Pre label="The error">{error.message}</Pre>
      <Button className="self-start" onClick={() => location.reload()}>
        Reload
      </Button>
    </Page>
  );
}

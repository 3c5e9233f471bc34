import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, type Outputs } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useNotificationChoice } from "../shell/notifications";
import { Button } from "../ui/button";
import { Checkbox, Form, Input } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { refreshSettings, SaveRow } from "./save-row";

export function NotificationSettings({ settings }: { settings: Outputs["settings"]["get"] }): ReactNode {
  const { is } = useCaller();
  const [wanted, setWanted] = useNotificationChoice();
  const [refused, setRefused] = useState(false);

  async function choose(on: boolean): Promise<void> {
    const granted = on && "Notification" in window && (await Notification.requestPermission()) === "granted";
    setRefused(on && !granted);
    setWanted(granted);
  }

  return (
    <Card title="Notifications">
      <Checkbox
        label="Notify me in this browser"
        hint="When a run needs a person or ends, while any Holdpoint tab is open."
        checked={wanted}
        onChange={(on) => void choose(on)}
      />
      {refused && (
        <Notice tone="hold">
          The browser refused. Allow notifications for this site, which must be on localhost or HTTPS.
        </Notice>
      )}
      {is("admin") && <WebhookForm settings={settings} />}
    </Card>
  );
}

function WebhookForm({
  settings: { webhookHost, webhookProblem },
}: {
  settings: Outputs["settings"]["get"];
}): ReactNode {
  const save = useMutation(api.settings.saveWebhook.mutationOptions({ onSuccess: refreshSettings }));
  const test = useMutation(api.settings.testWebhook.mutationOptions());
  return (
    <Form
      onChange={() => [save, test].forEach(({ reset }) => reset())}
      onSubmit={(field, form) => save.mutate({ url: field("url") }, { onSuccess: () => form.reset() })}
    >
      <Input
        mono
        name="url"
        label="Webhook address"
        autoComplete="off"
        placeholder={
          webhookHost ? `Saved, at ${webhookHost}. Type to replace it` : "https://hooks.slack.com/services/…"
        }
        hint="Slack, or anything that takes Slack's format. Checkpoints and endings are posted, and tried again if that fails."
      />
      <Refusal error={test.error} />
      {test.isSuccess && <Notice tone="good">The test message was accepted.</Notice>}
      {test.isIdle && webhookHost && webhookProblem && <Notice tone="hold">{webhookProblem}</Notice>}
      <SaveRow command={save}>
        {webhookHost && (
          <>
            <Button busy={test.isPending} onClick={() => test.mutate()}>
              Send a test
            </Button>
            <Button onClick={() => save.mutate({ url: null })}>Remove</Button>
          </>
        )}
      </SaveRow>
    </Form>
  );
}

import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, client, type Outputs } from "../data/api";
import { useCaller } from "../data/use-caller";
import { useNotificationChoice } from "../shell/notifications";
import { Button } from "../ui/button";
import { Checkbox, Form } from "../ui/form";
import { Card } from "../ui/layout";
import { Notice, Refusal } from "../ui/states";
import { refreshSettings, SaveRow } from "./save-row";
import { SecretInput } from "./secret-input";
import { useEditing } from "./use-editing";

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
  settings: { webhookHost, webhookProblem, stamps },
}: {
  settings: Outputs["settings"]["get"];
}): ReactNode {
  const test = useMutation(api.settings.testWebhook.mutationOptions());
  const remove = useMutation(api.settings.saveWebhook.mutationOptions({ onSuccess: refreshSettings }));
  const { draft, change, save, submit } = useEditing({
    name: "webhook",
    saved: { keys: stamps },
    shown: { url: stamps.webhook ?? "" },
    read: (field) => ({ keys: { webhook: field("url") } }),
    async send({ wanted, edits }) {
      if (edits.length > 0 || !webhookHost)
        await client.settings.saveWebhook.mutate({ url: wanted.keys.webhook, edits });
      await refreshSettings();
    },
  });
  const typed = draft.hasChanges ? change.wanted.keys.webhook : undefined;
  const forget = (): void => [test, remove].forEach(({ reset }) => reset());
  return (
    <Form draft={draft} onChange={forget} onSubmit={submit}>
      <SecretInput
        name="url"
        about="url,webhook"
        stamp={stamps.webhook}
        label="Webhook address"
        autoComplete="off"
        placeholder={
          webhookHost ? `Saved, at ${webhookHost}. Type to replace it` : "https://hooks.slack.com/services/…"
        }
        hint="Slack, or anything that takes Slack's format. Checkpoints and endings are posted, and tried again if that fails."
      />
      <Refusal error={remove.error ?? test.error} />
      {test.isSuccess && <Notice tone="good">The test message was accepted.</Notice>}
      {test.isIdle && !typed && webhookProblem && <Notice tone="hold">{webhookProblem}</Notice>}
      <SaveRow command={save} onDiscard={forget}>
        {(typed ?? webhookHost) && (
          <Button busy={test.isPending} onClick={() => test.mutate({ url: typed })}>
            Send a test
          </Button>
        )}
        {webhookHost && (
          <Button
            busy={remove.isPending}
            onClick={() => {
              [test, save].forEach(({ reset }) => reset());
              remove.mutate({ url: null, edits: [{ path: ["keys", "webhook"], was: stamps.webhook }] });
            }}
          >
            Remove
          </Button>
        )}
      </SaveRow>
    </Form>
  );
}

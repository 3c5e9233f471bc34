import type { ReactNode } from "react";
import { client, type Outputs } from "../data/api";
import { Form, Input, numberOrText } from "../ui/form";
import { Card } from "../ui/layout";
import { refreshSettings, SaveRow } from "./save-row";
import { useEditing } from "./use-editing";

export function EvidenceSettings({ saved }: Pick<Outputs["settings"]["get"], "saved">): ReactNode {
  const { draft, save, submit } = useEditing({
    name: "evidence",
    saved,
    shown: { mutantSeconds: String(saved.mutantSeconds) },
    read: (field) => ({ mutantSeconds: numberOrText(field("mutantSeconds")) }),
    send: ({ wanted, edits }) => client.settings.save.mutate({ ...wanted, edits }).then(refreshSettings),
  });
  return (
    <Card title="Evidence" aside="Whether the tests would notice a mistake">
      <Form draft={draft} onSubmit={submit}>
        <Input
          name="mutantSeconds"
          label="Seconds for trying faults"
          inputMode="numeric"
          hint="For each change, riskiest lines first. With 0, a review only shows which changed lines the tests run."
          className="[&>input]:w-24"
        />
        <SaveRow command={save} />
      </Form>
    </Card>
  );
}

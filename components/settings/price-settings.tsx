import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Price } from "@/server/config/stored-settings";
import type { Edit } from "@/server/core/base/edits";
import { readNumber } from "@/server/core/base/typed-number";
import { api } from "../data/api";
import { useFormDraft } from "../data/use-form-draft";
import { Button } from "../ui/button";
import { Form, Input, numberOrText, type Fields } from "../ui/form";
import { Card, Table } from "../ui/layout";
import { Refusal } from "../ui/states";
import { Breakable } from "../ui/text";
import { refreshSettings } from "./save-row";

export function PriceSettings({ prices }: { prices: Record<string, Price> }): ReactNode {
  const options = api.settings.save.mutationOptions({ onSuccess: refreshSettings });
  const save = useMutation(options);
  const removal = useMutation(options);
  const draft = useFormDraft("price");
  const editOf = (model: string): Edit[] => [{ path: ["prices", model], was: prices[model] }];
  const add = (field: Fields): void => {
    const price = {
      input: numberOrText(field("input")),
      // A bad price for input is refused at its own field.
      cachedInput: field("cachedInput")
        ? numberOrText(field("cachedInput"))
        : Math.abs(readNumber(field("input")) ?? 0),
      output: numberOrText(field("output")),
    };
    const model = field("model");
    save.mutate({ prices: { [model]: price }, edits: editOf(model) }, { onSuccess: () => draft.clear(draft.texts) });
  };
  const remove = (model: string): void => removal.mutate({ prices: {}, edits: editOf(model) });

  return (
    <Card title="Prices">
      <p className="text-muted">
        Well-known models are priced from a built-in list. Any other shows as “unpriced”, and can’t run under a limit in
        dollars, until you give its dollars for a million tokens here.
      </p>
      {Object.keys(prices).length > 0 && (
        <Table
          label="Your prices"
          columns={[
            "Model",
            "Input",
            "Cached",
            "Output",
            <span key="remove" className="sr-only">
              Remove
            </span>,
          ]}
          rows={Object.entries(prices).map(([model, { input, cachedInput, output }]) => [
            <span key="model" className="font-mono text-xs wrap-anywhere">
              <Breakable>{model}</Breakable>
            </span>,
            ...[input, cachedInput, output].map(
              (rate) => `$${rate.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`,
            ),
            <Button
              key="remove"
              small
              look="quiet"
              aria-label={`Remove the price of ${model}`}
              onClick={() => remove(model)}
            >
              <X />
            </Button>,
          ])}
        />
      )}
      <Refusal error={removal.error} />
      <Form draft={draft} onSubmit={add}>
        <div className="grid grid-cols-3 items-end gap-2 sm:grid-cols-[minmax(0,1fr)_5.5rem_5.5rem_5.5rem_auto]">
          <Input
            inRow
            mono
            name="model"
            about="prices"
            label="Model to price"
            placeholder="provider:id"
            className="max-sm:col-span-3"
          />
          <Input inRow name="input" label="Input" inputMode="decimal" />
          <Input inRow name="cachedInput" label="Cached" inputMode="decimal" />
          <Input inRow name="output" label="Output" inputMode="decimal" />
          <Button type="submit" busy={save.isPending}>
            Set price
          </Button>
        </div>
        <Refusal error={save.error} />
      </Form>
    </Card>
  );
}

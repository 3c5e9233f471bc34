import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Price } from "@/server/config/stored-settings";
import { api } from "../data/api";
import { numberOrText } from "../new-task/limit-fields";
import { Button } from "../ui/button";
import { Form, Input, type Fields } from "../ui/form";
import { Card, Table } from "../ui/layout";
import { Refusal } from "../ui/states";
import { Breakable } from "../ui/text";
import { refreshSettings } from "./save-row";

export function PriceSettings({ prices }: { prices: Record<string, Price> }): ReactNode {
  const save = useMutation(api.settings.save.mutationOptions({ onSuccess: refreshSettings }));
  const add = (field: Fields, form: HTMLFormElement): void => {
    const price = {
      input: numberOrText(field("input")),
      cachedInput: numberOrText(field("cachedInput") || field("input")),
      output: numberOrText(field("output")),
    };
    save.mutate({ prices: { ...prices, [field("model")]: price } }, { onSuccess: () => form.reset() });
  };
  const remove = (model: string): void =>
    save.mutate({ prices: Object.fromEntries(Object.entries(prices).filter(([name]) => name !== model)) });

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
      <Form
        onSubmit={add}
        className="grid grid-cols-3 items-end gap-2 sm:grid-cols-[minmax(0,1fr)_5.5rem_5.5rem_5.5rem_auto]"
      >
        <Input mono name="model" label="Model to price" placeholder="provider:id" className="max-sm:col-span-3" />
        <Input name="input" label="Input" inputMode="decimal" />
        <Input name="cachedInput" label="Cached" inputMode="decimal" />
        <Input name="output" label="Output" inputMode="decimal" />
        <Button type="submit" busy={save.isPending}>
          Set price
        </Button>
      </Form>
      <Refusal error={save.error} />
    </Card>
  );
}

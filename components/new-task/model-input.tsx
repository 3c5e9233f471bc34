import { useQuery } from "@tanstack/react-query";
import { useId, type ComponentProps, type ReactNode } from "react";
import { SCRIPTED_MODEL } from "@/server/core/model/conversation";
import { api } from "../data/api";
import { Input } from "../ui/form";

/** Takes any model, and offers those that runs have used. */
export function ModelInput(props: ComponentProps<typeof Input>): ReactNode {
  const { data: { models = [] } = {} } = useQuery(api.history.choices.queryOptions());
  const list = useId();
  return (
    <>
      <Input mono name="model" autoComplete="off" list={list} {...props} />
      <datalist id={list}>
        {models.map((model) => model !== SCRIPTED_MODEL && <option key={model} value={model} />)}
      </datalist>
    </>
  );
}

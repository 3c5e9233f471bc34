import type { ReactNode } from "react";
import type { Settings as Saved } from "@/server/config/stored-settings";
import type { Outputs } from "../data/api";
import type { Texts } from "../data/use-form-draft";
import { Input, numberOrText, Select, type Fields } from "../ui/form";

type Settings = Outputs["settings"]["get"];

export function showServer({ compatibleUrl, compatibleContext, compatibleTools }: Saved): Texts {
  return { compatibleUrl: compatibleUrl ?? "", compatibleContext: String(compatibleContext ?? ""), compatibleTools };
}

export function readServer(field: Fields): Partial<Saved> {
  const context = field("compatibleContext");
  return {
    compatibleUrl: field("compatibleUrl") || null,
    // "8k" is 8,192 to some servers and 8,000 to others, so it is left for the server to refuse.
    compatibleContext: /[km]$/i.test(context) ? 0 : context ? numberOrText(context) : null,
    compatibleTools: field("compatibleTools") === "text" ? "text" : "native",
  };
}

/** What the environment sets can't be changed here. */
const fixed = (value: string | null): { value?: string; disabled?: boolean } =>
  value === null ? {} : { value, disabled: true };

/** For an OpenAI-compatible server, which may be anything from a laptop to a gateway. `children` follow the address. */
export function ServerFields({
  settings: { environment },
  children,
}: {
  settings: Settings;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <Input
        mono
        name="compatibleUrl"
        label="Server address"
        {...fixed(environment.compatibleUrl)}
        placeholder="http://localhost:11434/v1"
        hint={
          environment.compatibleUrl
            ? "From HOLDPOINT_MODEL_URL."
            : "Ollama, llama.cpp, vLLM, OpenRouter and the like. It ends in /v1."
        }
      />
      {children}
      <div className="grid gap-4 sm:grid-cols-2">
        <Input
          name="compatibleContext"
          label="Context size"
          inputMode="numeric"
          {...fixed(environment.compatibleContext)}
          placeholder="As the server says"
          hint={
            environment.compatibleContext
              ? "From HOLDPOINT_MODEL_CONTEXT."
              : "In tokens. Give it only if the server doesn’t tell."
          }
        />
        <Select
          name="compatibleTools"
          label="Tools"
          {...fixed(environment.compatibleTools)}
          hint={
            environment.compatibleTools ? "From HOLDPOINT_MODEL_TOOLS." : "Choose text if the model never calls one."
          }
        >
          <option value="native">Passed by the server</option>
          <option value="text">Described as text</option>
        </Select>
      </div>
    </>
  );
}

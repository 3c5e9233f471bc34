import type { ReactNode } from "react";
import type { Settings as Saved } from "@/server/config/stored-settings";
import type { Outputs } from "../data/api";
import { Input, Select, type Fields } from "../ui/form";

type Settings = Outputs["settings"]["get"];

/** What the environment sets can't be changed here, and is left out. */
export function readServer(field: Fields, { environment }: Settings): Partial<Saved> {
  const context = field("context").replace(/[\s,_]/g, "");
  return {
    ...(!environment.compatibleUrl && { compatibleUrl: field("url") || null }),
    // NaN would reach the server as null and clear the setting, where 0 is refused.
    ...(!environment.compatibleContext && { compatibleContext: context ? Number(context) || 0 : null }),
    ...(!environment.compatibleTools && { compatibleTools: field("tools") === "text" ? "text" : "native" }),
  };
}

/** For an OpenAI-compatible server, which may be anything from a laptop to a gateway. */
export function ServerFields({ settings: { saved, environment } }: { settings: Settings }): ReactNode {
  return (
    <>
      <Input
        mono
        name="url"
        label="Server address"
        defaultValue={environment.compatibleUrl ?? saved.compatibleUrl ?? ""}
        disabled={environment.compatibleUrl !== null}
        placeholder="http://localhost:11434/v1"
        hint={
          environment.compatibleUrl
            ? "From HOLDPOINT_MODEL_URL."
            : "Ollama, llama.cpp, vLLM, OpenRouter and the like. It ends in /v1."
        }
      />
      <div className="grid gap-4 sm:grid-cols-2">
        <Input
          name="context"
          label="Context size"
          inputMode="numeric"
          defaultValue={environment.compatibleContext ?? saved.compatibleContext ?? ""}
          disabled={environment.compatibleContext !== null}
          placeholder="As the server says"
          hint={
            environment.compatibleContext
              ? "From HOLDPOINT_MODEL_CONTEXT."
              : "In tokens. Give it only if the server doesn’t tell."
          }
        />
        <Select
          name="tools"
          label="Tools"
          defaultValue={environment.compatibleTools ?? saved.compatibleTools}
          disabled={environment.compatibleTools !== null}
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

import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useState } from "react";
import { Effort } from "@/server/core/model/conversation";
import { parseModelName, Provider } from "@/server/core/model/model-name";
import { consentForKey } from "@/server/core/model/server-key";
import { client, type Outputs } from "../data/api";
import { readRoutes } from "../new-task/route-fields";
import { refreshSettings } from "./save-row";
import { readServer, showServer } from "./server-fields";
import { useEditing, type Change, type Editing } from "./use-editing";

type Request = Parameters<typeof client.settings.save.mutate>[0];

interface ModelForm extends Editing<Request> {
  provider: Provider;
  id: string;
  /** What becomes of the compatible server's key at the address that is typed. */
  consent: { words: string; isGiven: boolean; give: (isGiven: boolean) => void } | null;
  test: UseMutationResult<{ models: string[] }, Error, void>;
}

/** The provider and the id are one text of the draft, so that neither is ever saved with another person's half. */
function split(model: string): { provider: Provider; id: string } {
  const [prefix, ...rest] = model.split(":");
  return { provider: Provider.catch("anthropic").parse(prefix), id: rest.join(":") };
}

export function useModelForm({ saved, environment, stamps, keys }: Outputs["settings"]["get"]): ModelForm {
  const usual = parseModelName(environment.model ?? "")?.provider ?? (saved.compatibleUrl ? "compatible" : "anthropic");
  const [agreedTo, setAgreedTo] = useState<string | null>(null);

  function consentFor({ compatibleUrl, keys: typed }: Request): string | undefined {
    const key = keys.find(({ provider }) => provider === "compatible");
    return consentForKey({
      from: saved.compatibleUrl,
      to: compatibleUrl,
      isSaved: Boolean(key?.saved) && typed?.compatible === stamps.compatible,
      variable: environment.compatibleUrl ? null : key?.variable,
    })?.words;
  }

  function requestFor({ wanted, edits }: Change<Request>): Request {
    const isEdited = (name: string): boolean => edits.some(({ path }) => path.at(-1) === name);
    // A key is typed for the address in view, and must not go to one that someone has saved since.
    const address = isEdited("compatible") &&
      !isEdited("compatibleUrl") && { path: ["compatibleUrl"], was: saved.compatibleUrl };
    return { ...wanted, edits: address ? [...edits, address] : edits, keyConsent: agreedTo === consentFor(wanted) };
  }

  const editing = useEditing<Request>({
    name: "model",
    saved: { ...saved, keys: stamps },
    shown: {
      model: saved.model ?? `${usual}:`,
      effort: saved.effort ?? "",
      ...saved.routes,
      ...showServer(saved),
      ...Object.fromEntries(Provider.options.map((owner) => [`keys.${owner}`, stamps[owner] ?? ""])),
    },
    read(field) {
      const { provider, id } = split(field("model"));
      // Another provider may be chosen just to give it a key.
      const unnamed = saved.model && split(saved.model).provider !== provider ? saved.model : null;
      return {
        model: id.trim() ? `${provider}:${id.trim()}` : unnamed,
        routes: readRoutes(field),
        effort: Effort.safeParse(field("effort")).data ?? null,
        ...readServer(field),
        keys: Object.fromEntries(Provider.options.map((owner) => [owner, field(`keys.${owner}`) || null])),
      };
    },
    async send(change) {
      await client.settings.save.mutate(requestFor(change));
      setAgreedTo(null);
      await refreshSettings();
    },
  });
  const test = useMutation({ mutationFn: () => client.settings.testConnection.mutate(requestFor(editing.change)) });
  const words = consentFor(editing.change.wanted);
  const consent = words
    ? { words, isGiven: agreedTo === words, give: (isGiven: boolean) => setAgreedTo(isGiven ? words : null) }
    : null;
  return { ...editing, ...split(editing.draft.texts.model ?? ""), consent, test };
}

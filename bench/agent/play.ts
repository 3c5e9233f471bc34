import { allowsCalls, partsOf } from "../request";
import { serveModel, type Call, type ScriptedModel } from "../scripted-model";
import { inView, type Action } from "./job";
import { tokensIn } from "./tokens";

export interface Harness {
  callFor(action: Action): Call;
  /** Does the whole job with this model, and throws unless every edit was made. */
  work(model: ScriptedModel): Promise<void>;
  /** Called while the harness waits for the reply that takes an action. */
  before?(action: Action): Promise<void>;
}

export interface Played {
  requests: string[];
  /** The files in view when the model finished. */
  inView: number;
}

/** The model keeps its own place in the job, so it doesn't matter where a harness begins a conversation. */
export async function play(job: readonly Action[], harness: Harness): Promise<Played> {
  const left = [...job];
  const played: Played = { requests: [], inView: 0 };
  const model = await serveModel(async (request) => {
    played.requests.push(request);
    const [action] = left;
    if (!action || !allowsCalls(request)) return null;
    const shown = inView(partsOf(request).join("\n"));
    played.inView = shown.length;
    // A model can't edit what it no longer sees.
    if (action.kind === "edit" && !shown.includes(action.path))
      return harness.callFor({ kind: "read", path: action.path });
    left.shift();
    await harness.before?.(action);
    return harness.callFor(action);
  }, tokensIn);
  await harness.work(model).finally(() => model.close());
  if (left.length > 0) throw new Error(`The harness stopped with ${left.length} steps of the job left.`);
  return played;
}

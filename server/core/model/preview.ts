import { z } from "zod";

export const NO_PREVIEW_COMMAND =
  'No web application was found in this project. Give the command that starts it as "preview", in the project\'s Settings or in holdpoint.json.';

export const PREVIEW_IDLE_MINUTES = 30;

/** The dashboard's route that sends a signed-in browser on to a run's preview. The run's id follows. */
export const OPEN_PREVIEW_PATH = "/api/previews/";

/** How the preview of a run's change stands. It is not stored, since it ends with its process. */
export const PreviewStatus = z.discriminatedUnion("state", [
  /** `why` says what stopped it, unless that was a person. */
  z.object({ state: z.literal("off"), why: z.string().nullable(), hasLog: z.boolean() }),
  z.object({ state: z.literal("starting"), progress: z.string() }),
  /** `label` is the first part of its host name, and is new at each start. */
  z.object({ state: z.literal("running"), label: z.string(), port: z.int(), warnings: z.array(z.string()) }),
  z.object({ state: z.literal("failed"), problem: z.string() }),
]);
export type PreviewStatus = z.infer<typeof PreviewStatus>;

export const NO_PREVIEW: PreviewStatus = { state: "off", why: null, hasLog: false };

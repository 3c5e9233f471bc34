import { z } from "zod";

/** Work that is done beside an open merge checkpoint, to help its reviewer. They are done in this order, the quicker first. */
export const ErrandName = z.enum(["evidence", "pictures"]);
export type ErrandName = z.infer<typeof ErrandName>;

/** How an errand stands for the latest verdict. One that has not begun has no entry. */
export interface ErrandState {
  /** The `seq` of its latest start. Only whoever recorded that may record what it finds. */
  seq: number;
  workerId?: string;
  starts: number;
  hasEnded: boolean;
  /** Why it gave up. */
  problem: string | null;
}

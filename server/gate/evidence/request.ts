import type { Gathered } from "../../core/model/evidence";
import type { GateContext } from "../context";

export interface EvidenceRequest extends GateContext {
  signal: AbortSignal;
  /** Use only turns that no check wants. */
  yields?: boolean;
  /** Hears of the coverage, and then of the mutants as they are tried. */
  onFound?: (gathered: Gathered) => Promise<void>;
}

/** How much of the machine the gathering gets. */
export interface Pace {
  /** For the mutants. */
  seconds: number;
  hangMarginMs?: number;
  /** Runs one piece of heavy work. It may be aborted and begun again. */
  inTurn: <T>(work: (signal: AbortSignal) => Promise<T>) => Promise<T>;
}

export interface Figure {
  name: string;
  baselineMs: number;
  measuredMs: number;
  /** The highest ratio that meets it. */
  target: number;
}

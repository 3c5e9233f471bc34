import type { Report } from "./figures";

export function measureOutsideAgents(): Promise<Report>;

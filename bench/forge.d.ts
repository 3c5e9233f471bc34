import type { Report } from "./figures";

export function measureFollowing(): Promise<Report>;

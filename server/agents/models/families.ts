import type { Effort } from "../../core/model/conversation";

/** What a model can take. Null means that it is not known. */
export interface Capacity {
  contextTokens: number | null;
  /** The most in one reply, its thinking included. */
  outputTokens: number | null;
  seesImages: boolean | null;
  /** The levels that it accepts, from the lowest. */
  efforts: readonly Effort[] | null;
  /** Whether it decides for itself how long to think, or is given a number of tokens. */
  thinking: "adaptive" | "budget" | null;
}

// What a model's name tells. A name that is newer than these rules is taken to be like the newest of its family.

const THREE: Effort[] = ["low", "medium", "high"];
const FIVE: Effort[] = [...THREE, "xhigh", "max"];

export function familyTraits(id: string): Partial<Capacity> {
  if (id.includes("claude-")) return claude(id);
  if (id.includes("gemini-")) return gemini(id);
  if (id.includes("gpt-oss")) return { seesImages: false, efforts: THREE };
  if (/(^|\/)o\d/.test(id)) return { seesImages: !/o[13]-mini/.test(id), outputTokens: 100_000, efforts: THREE };
  return /(^|\/)gpt-\d/.test(id) ? gpt(id) : {};
}

/** It is written 4-5 or 4.5, before or after the line's name, and a date may follow. */
function claude(id: string): Partial<Capacity> {
  const [, major, minor = "0"] = /claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)/.exec(id) ?? [];
  const version = major ? Number(`${major}.${minor}`) : Infinity;
  if (version < 3.7) return { contextTokens: 200_000, outputTokens: 4096, seesImages: true, efforts: [] };
  if (version < 4.6) {
    const outputTokens = version < 4.5 ? 32_000 : 64_000;
    return { contextTokens: 200_000, outputTokens, seesImages: true, efforts: THREE, thinking: "budget" };
  }
  const efforts: Effort[] = version < 4.7 ? [...THREE, "max"] : FIVE;
  return { contextTokens: 1_000_000, outputTokens: 128_000, seesImages: true, efforts, thinking: "adaptive" };
}

function gemini(id: string): Partial<Capacity> {
  const version = Number(/gemini-(\d+(\.\d+)?)/.exec(id)?.[1] ?? Infinity);
  const all = { contextTokens: 1_048_576, seesImages: true };
  if (version < 2.5) return { ...all, outputTokens: 8192, efforts: [] };
  if (version < 3) return { ...all, outputTokens: 65_536, efforts: THREE, thinking: "budget" };
  const hasMinimal = id.includes("flash-lite") || (id.includes("flash") && version < 3.7);
  const efforts: Effort[] = id.includes("gemini-3-pro") ? ["low", "high"] : hasMinimal ? ["minimal", ...THREE] : THREE;
  return { ...all, outputTokens: version < 4 ? 65_536 : 32_768, efforts, thinking: "adaptive" };
}

function gpt(id: string): Partial<Capacity> {
  const version = Number(/gpt-(\d+(\.\d+)?)/.exec(id)?.[1]);
  if (/gpt-4(o|\.1)|-chat/.test(id)) return { outputTokens: 16_384, seesImages: true, efforts: [] };
  if (version < 5) return { outputTokens: 4096, seesImages: id.includes("gpt-4-turbo"), efforts: [] };
  const isLarge = version >= 5.4 && !/-(mini|nano)/.test(id);
  return {
    contextTokens: isLarge ? 1_050_000 : 400_000,
    outputTokens: 128_000,
    seesImages: true,
    efforts: gptEfforts(version, id.includes("-pro")),
  };
}

function gptEfforts(version: number, isPro: boolean): Effort[] {
  if (isPro) return version < 5.2 ? ["high"] : ["medium", "high", "xhigh"];
  if (version < 5.1) return ["minimal", ...THREE];
  if (version < 5.2) return THREE;
  return version < 5.6 ? [...THREE, "xhigh"] : FIVE;
}

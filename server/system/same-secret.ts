import { createHash, timingSafeEqual } from "node:crypto";

/** Takes the same time however much of the secret is right. */
export function sameSecret(given: string | null | undefined, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return typeof given === "string" && timingSafeEqual(digest(given), digest(expected));
}

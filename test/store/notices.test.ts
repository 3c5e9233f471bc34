import { expect, test } from "vitest";
import { isNews } from "../../server/store/notices";

test.each([
  ["working", "waiting_approval", true],
  ["working", "blocked", true],
  ["waiting_approval", "cancelled", true],
  ["queued", "working", false],
  // As when a person marks a file as viewed.
  ["waiting_approval", "waiting_approval", false],
])("going from %s to %s is news for the webhook: %s", (before, after, expected) => {
  expect(isNews({ status: before }, { status: after })).toBe(expected);
});

/** Whether a test that needs a program can run. Under CI, a missing program is a failure and not a skip. */
export function available(found: unknown, remedy: string): boolean {
  if (found) return true;
  if (process.env.HOLDPOINT_TEST_STRICT) throw new Error(remedy);
  console.warn(`Skipping some tests. ${remedy}`);
  return false;
}

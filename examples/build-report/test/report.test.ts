import assert from "node:assert/strict";
import { test } from "node:test";
import { formatReport } from "../src/report.js";

test("lists each step with its outcome", () => {
  const report = formatReport([
    { name: "lint", passed: true, durationMs: 250 },
    { name: "test", passed: false, durationMs: 900 },
  ]);

  assert.equal(report, "lint passed in 250ms\ntest FAILED in 900ms");
});

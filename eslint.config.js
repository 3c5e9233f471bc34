import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// The rules that need types are in .oxlintrc.json, since Oxlint runs them many times faster.
export default defineConfig(
  globalIgnores([".next", "dist", "server/store/generated", "next-env.d.ts", "test-results"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["{app,components,server,prisma,bench,eval}/**/*.{ts,tsx}"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["{app,components}/**/*.{ts,tsx}"], extends: [reactHooks.configs.flat.recommended] },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["server/core/**"],
    rules: {
      "no-restricted-globals": ["error", "Date", "process", "fetch", "setTimeout", "performance", "crypto"],
      "no-restricted-properties": ["error", { object: "Math", property: "random" }],
    },
  },
);

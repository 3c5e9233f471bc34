/** For the end of `--help`: of each command, and under "holdpoint" of the whole. */
const EXAMPLES: Record<string, string[]> = {
  holdpoint: [
    "",
    'run "Trim names before saving" --expect "A name with spaces around it is stored without them"',
    "approve k3v9x2m7qa-41",
    "review",
    "check --base main",
  ],
  serve: ["serve --port 8080"],
  worker: ["worker --runs 4 --checks 2"],
  db: ["db copy"],
  copy: ["db copy --json"],
  run: [
    'run "The save button overlaps the footer" --attach screenshot.png',
    "run --issue https://github.com/example/shop/issues/12 --land pr",
    'run "Do the same for orders" --follow k3v9x2m7qa',
    'run "Trim names before saving" --expect "A name with spaces around it is stored without them"',
    'run "Make the date tests pass" --accept "npm test -- dates" --protect "**/*.test.ts"',
    'run "Rename Customer.mail to email" --refactor --review-plan --max-cost 1',
  ],
  ask: ['ask "Where are names validated?"', 'ask "How did you test this?" --run k3v9x2m7qa'],
  review: ['review -m "Trim names before saving"', "review my-branch --target develop"],
  approve: ["approve k3v9x2m7qa-41"],
  revise: ['revise k3v9x2m7qa-41 --note "Use the helper in src/text.ts"', "revise k3v9x2m7qa-41 --refactor"],
  reject: ['reject k3v9x2m7qa-41 --note "Not needed after all"'],
  resume: ["resume k3v9x2m7qa --max-steps 200", 'resume k3v9x2m7qa --note "Round to whole cents"'],
  undo: ["undo k3v9x2m7qa"],
  cancel: ["cancel k3v9x2m7qa"],
  delete: ["delete k3v9x2m7qa"],
  backup: ["backup ~/backups/holdpoint-monday"],
  list: ["list --json"],
  show: ["show k3v9x2m7qa --diff | git apply"],
  export: ["export k3v9x2m7qa > run.jsonl"],
  replay: ["replay run.jsonl --repo ~/code/shop"],
  check: ["check --base main", "check --base origin/main --head my-branch --json"],
  mcp: ["mcp --repo ~/code/shop"],
  doctor: ["doctor --json", "doctor --repo ~/code/my-app"],
};

export function examplesOf(command: string): string {
  const lines = (EXAMPLES[command] ?? []).map((rest) => `  holdpoint ${rest}`.trimEnd());
  return ["\nExamples:", ...lines].join("\n");
}

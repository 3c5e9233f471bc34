import { progressOf } from "./request";
import type { Call } from "./scripted-model";

const MODULES = 60;

/** About 2 kB, which compresses no better than real source. */
function source(module: number): string {
  const lines = Array.from(
    { length: 30 },
    (_, line) => `export const rate${line} = { id: "${crypto.randomUUID()}", of: ${module} };`,
  );
  return `${lines.join("\n")}\n`;
}

/** Nothing to install or compile, and a test that costs next to nothing. */
export const FILES: Record<string, string> = {
  "package.json": JSON.stringify({ scripts: { test: "test -s src/module0.js" } }),
  ...Object.fromEntries(Array.from({ length: MODULES }, (_, module) => [`src/module${module}.js`, source(module)])),
};

export const goalOf = (part: number, requests: number): string => `Add part ${part} in ${requests} requests`;

/** A plan, then reads with an edit as every fourth step, then the end. The request says how far the run has got. */
export function nextCall(request: string): Call {
  const [, part, requests] = /Add part (\d+) in (\d+) requests/.exec(request) ?? [];
  const path = `src/part${part}.js`;
  const { planned, step } = progressOf(request);
  if (!planned) return { name: "submit_plan", input: { summary: "Add it.", files: [path] } };
  if (step >= Number(requests) - 2) return { name: "finish", input: { summary: "Added it." } };
  if (step === 0) return { name: "write_file", input: { path, content: `${source(0)}// step 0\n` } };
  return step % 4 === 0
    ? { name: "edit_file", input: { path, old_content: `// step ${step - 4}\n`, new_content: `// step ${step}\n` } }
    : { name: "read_file", input: { path: `src/module${step % MODULES}.js` } };
}

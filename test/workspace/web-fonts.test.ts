import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withoutWebFonts } from "../../server/services/web-fonts";
import { temporaryFolder } from "../support/machine";

test("with no network, a web font's stylesheet is empty, and every other request is left alone", () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "offline.cjs"), 'globalThis.fetch = async () => new Response("passed on");');
  const { env } = withoutWebFonts({ webFonts: true }, {});
  const urls = ["https://fonts.googleapis.com/css2?family=DM+Sans", "https://fonts.bunny.net.example.test/css"];
  const script = `for (const url of ${JSON.stringify(urls)}) console.log(await (await fetch(url)).text());`;

  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd: folder,
    env: { NODE_OPTIONS: `--require ./offline.cjs ${env.NODE_OPTIONS}` },
  });

  expect(String(printed)).toBe("\npassed on\n");
  expect(withoutWebFonts({ webFonts: true }, { network: true })).toEqual({ network: true });
});

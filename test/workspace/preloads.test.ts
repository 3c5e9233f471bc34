import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { preloading } from "../../server/sandbox/preload";
import { withoutWebFonts } from "../../server/services/web-fonts";
import { temporaryFolder } from "../support/machine";

/** `beneath` takes the place of the network, under what the options load. */
function printedBy(script, nodeOptions, beneath) {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "beneath.cjs"), beneath);
  const env = { NODE_OPTIONS: `--require ./beneath.cjs ${nodeOptions}` };
  return String(execFileSync(process.execPath, ["-e", script], { cwd, env }));
}

test("with no network, a web font's stylesheet is empty, and every other request is left alone", () => {
  const { env } = withoutWebFonts({ webFonts: true }, {});
  const urls = ["https://fonts.googleapis.com/css2?family=DM+Sans", "https://fonts.bunny.net.example.test/css"];
  const script = `(async () => { for (const url of ${JSON.stringify(urls)}) console.log(await (await fetch(url)).text()) })()`;

  expect(printedBy(script, env.NODE_OPTIONS, 'globalThis.fetch = async () => new Response("passed on");')).toBe(
    "\npassed on\n",
  );
  expect(withoutWebFonts({ webFonts: true }, { network: true })).toEqual({ network: true });
});

test("a downloader that would check no certificate is made to", () => {
  const script = 'require("tls").connect({ port: 1, rejectUnauthorized: false })';
  const { nodeOptions } = preloading("checked-certificates");

  expect(printedBy(script, nodeOptions, 'require("tls").connect = console.log;')).toBe(
    "{ port: 1, rejectUnauthorized: true }\n",
  );
});

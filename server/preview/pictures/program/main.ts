import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";
import { CameraRequest } from "../protocol";
import { differences, type Pixels } from "./differences";
import { visit } from "./visit";

// The camera, which runs in the sandbox. Pictures are decoded here too, so that Holdpoint never has to.

const [executablePath, origin = ""] = process.argv.slice(2);

const browser = await chromium.launch({
  executablePath,
  args: [
    // Without a sandbox the machine's network is there, and pictures must not depend on it.
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    // Nothing scrolls a page, so images that wait for that would stay blank.
    "--blink-settings=lazyLoadEnabled=false",
    // With these, the same page gives the same pixels.
    ...["--disable-gpu", "--disable-partial-raster", "--disable-lcd-text", "--disable-skia-runtime-opts"],
  ],
});

const decode = (base64: string): Pixels => PNG.sync.read(Buffer.from(base64, "base64"));

for await (const line of createInterface({ input: process.stdin })) {
  const request = CameraRequest.parse(JSON.parse(line));
  const reply =
    request.job === "visit"
      ? await visit(browser, origin, request)
      : differences(decode(request.before), decode(request.after));
  console.log(JSON.stringify(reply));
}
await browser.close();

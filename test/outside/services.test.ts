import { expect, onTestFinished, test } from "vitest";
import { canTestContainment } from "../support/machine";
import { QUICK } from "../support/scripts";
import { own, says, shell, withStandIn } from "./stand-in";

test.runIf(canTestContainment())(
  "an outside agent gets the example variables, whose file is no part of its change",
  async () => {
    const manifest = { ...QUICK["package.json"], scripts: { test: "node --env-file=.env --test" } };
    const files = { ...QUICK, "package.json": manifest, ".env.example": "GREETING=hello\n" };
    delete files[".gitignore"];
    const app = await withStandIn({ files });
    onTestFinished(() => app.close());

    const run = await app.run([shell("(echo $GREETING; cat .env) | tee seen.txt"), own("run_tests"), says("Done.")]);

    expect(app.model.prompt()).toMatch(/Result: hello\n[^]*GREETING="hello"/);
    const changes = await app.events(run, "files.changed");
    expect(changes.flatMap(({ changed }) => changed.map(({ path }) => path))).toEqual(["seen.txt"]);
  },
);

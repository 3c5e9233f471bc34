import { createHash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Candidate } from "../core/model/verdict";
import { differingPaths, type Clone, type FileContent } from "../repository/clone";
import { attributeFiles } from "../repository/forms/attributes";
import type { Conversion, Conversions } from "../repository/forms/conversion";
import { submodulesIn, withSubmodules } from "../repository/submodules";
import { readJsonFile, writeJsonFile } from "../system/json-file";

/**
 * Makes trees whose blobs are the very bytes that a checkout would hold. Git in a workspace then has nothing to
 * convert, and no file can pass there for another that merely has the same stored form.
 */
export class CheckoutForms {
  constructor(private readonly clone: Clone) {}

  /** Each side is returned as it was given if a checkout converts nothing in it, and fills no submodule. */
  async of(stored: Candidate, conversions: Conversions): Promise<Candidate> {
    const { clone } = this;
    const converted = await this.converted(stored, conversions);
    const filled = async (side: keyof Candidate): Promise<string> =>
      submodulesIn(await clone.listFiles(stored[side])).length > 0
        ? withSubmodules(clone, converted[side])
        : converted[side];
    return { base: await filled("base"), tree: await filled("tree") };
  }

  private async converted({ base, tree }: Candidate, conversions: Conversions): Promise<Candidate> {
    const { clone } = this;
    const old = await clone.listFiles(base);
    const files = await clone.listFiles(tree);
    const added = [...files.keys()].filter((path) => !old.has(path));
    const conversion = await conversions.of(base, [...old.keys(), ...added]);
    const baseForm = await this.baseForm(conversion, base, [...old.keys()]);
    if (!isDeepStrictEqual(attributeFiles(old), attributeFiles(files))) {
      const paths = [...files.keys()];
      const converted = await (await conversions.of(tree, paths)).checkedOut(tree, paths);
      return { base: baseForm, tree: await this.withFiles(tree, converted) };
    }

    const changed = differingPaths(old, files);
    const converted = await conversion.checkedOut(tree, changed);
    const asStored = baseForm === base ? tree : await clone.takeFiles(baseForm, tree, changed);
    return { base: baseForm, tree: await this.withFiles(asStored, converted) };
  }

  /** With `core.autocrlf` that is every file, so it is remembered, beside the objects and for as long as they last. */
  private async baseForm(conversion: Conversion, base: string, paths: readonly string[]): Promise<string> {
    const altered = paths.filter((path) => conversion.altersCheckout(path));
    if (altered.length === 0) return base;
    const { autocrlf, eol } = conversion.settings;
    const rules = altered.map((path) => [path, conversion.attributes.get(path)]);
    const key = JSON.stringify([base, autocrlf, eol, rules, [...(await conversion.lfsContents(base, altered)).keys()]]);
    const file = join(this.clone.gitDir, `form-${createHash("sha256").update(key).digest("hex")}.json`);
    const known = readJsonFile(file, z.string().nullable().catch(null));
    if (known) return known;
    const form = await this.withFiles(base, await conversion.checkedOut(base, altered));
    writeJsonFile(file, form);
    return form;
  }

  private async withFiles(tree: string, files: ReadonlyMap<string, FileContent>): Promise<string> {
    return files.size === 0 ? tree : this.clone.writeTree(tree, files);
  }
}

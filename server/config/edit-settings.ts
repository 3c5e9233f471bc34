import { hash } from "node:crypto";
import { applyEdits, type Edit } from "../core/base/edits";
import { refuseField } from "../core/base/faults";
import { consentForKey } from "../core/model/server-key";
import { variable, type Environment } from "./environment";
import { keyVariable } from "./model-connection";
import { applyChange, KeyName, readSettings, type Saved, type Settings } from "./stored-settings";

/** A key of null is removed. */
type Keys = Partial<Record<KeyName, string | null>>;

/** With `edits`, only those values count. Without, all that is given replaces what is saved. */
export type SettingsEdit = Partial<Settings> & {
  keys?: Keys;
  edits?: Edit[];
  /** The person has agreed to what `consentForKey` asks. */
  keyConsent?: boolean;
};

/** Enough to notice that a key has been replaced, and far too little to tell what it is. */
export const stampOf = (key: string | null | undefined): typeof key => key && hash("sha256", key).slice(0, 6);

export function stampsOf(keys: Keys): Keys {
  return Object.fromEntries(Object.entries(keys).map(([name, key]) => [name, stampOf(key)]));
}

/** The settings and keys after an edit, or a refusal of all of it. A `trial` is never stored, so it forgets no key. */
export function editSettings(saved: Saved, env: Environment, edit: SettingsEdit, purpose?: "trial"): Saved {
  const { edits, keys = {}, keyConsent, ...wanted } = edit;
  const before = readSettings(saved);
  const merged = edits
    ? applyEdits({ ...before, keys: stampsOf(saved.keys) }, { ...wanted, keys: stampsOf(keys) }, edits)
    : wanted;
  const isEdited = (...start: string[]): boolean =>
    !edits || edits.some(({ path }) => start.every((part, index) => path[index] === part));
  const settings = Object.fromEntries(Object.entries(merged).filter(([name]) => name !== "keys" && isEdited(name)));
  const newKeys = KeyName.options.filter((name) => keys[name] !== undefined && isEdited("keys", name));
  const after = newKeys.reduce(
    (sofar, name) => applyChange(sofar, { name, key: keys[name] ?? null }),
    applyChange(saved, { settings }),
  );

  const consent = consentForKey({
    from: before.compatibleUrl,
    to: readSettings(after).compatibleUrl,
    isSaved: saved.keys.compatible !== undefined && !newKeys.includes("compatible"),
    // The environment's key goes with the environment's address, if there is one.
    variable: variable(env, "HOLDPOINT_MODEL_URL") ? null : keyVariable(env, "compatible"),
  });
  if (consent && !keyConsent && (consent.sends || purpose !== "trial"))
    refuseField(["compatibleUrl"], `This is another server: give its key, or tick "${consent.words}".`);
  return after;
}

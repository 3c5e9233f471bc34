import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { HIDDEN } from "../config/secrets";
import type { Finding } from "../core/model/verdict";
import type { Clone } from "../repository/clone";
import type { ChangedText } from "./changed-texts";

interface Secret {
  what: string;
  value: string;
  line: number;
}

export interface Secrets {
  findings: Finding[];
  /** Hides the secrets in another finding's message, which may quote the line that holds one. */
  hide: (message: string) => string;
}

// secretlint times every rule on every file and never lets go of the records, which a server can't afford.
secretLintProfiler.mark = (): void => undefined;

const RULES = rules
  // A comment in the change must not switch the search off. The rule for Google Cloud reads the host's disk, and
  // the one for private keys finds its keys too.
  .filter(({ meta }) => !/-(filter-comments|gcp)$/.test(meta.id))
  .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

const NAMES: Record<string, string> = {
  "1password": "A 1Password token",
  anthropic: "An Anthropic key",
  aws: "An AWS key",
  basicauth: "An address with a password",
  "database-connection-string": "A database address with a password",
  github: "A GitHub token",
  linear: "A Linear key",
  npm: "An npm token",
  openai: "An OpenAI key",
  privatekey: "A private key",
  sendgrid: "A SendGrid key",
  shopify: "A Shopify token",
  slack: "A Slack token or webhook",
};

/** What secretlint's rules pass over. Of private keys, those are the short, the encrypted and PGP's. */
const OTHERS: [what: string, pattern: RegExp][] = [
  [
    "A private key",
    /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?=[^]{0,200}?[A-Za-z\d+/]{40})[^]{60,10000}?-----END [A-Z ]+-----/g,
  ],
  ["A Stripe key", /\b[sr]k_live_[A-Za-z\d]{24,}/g],
  ["A Stripe webhook's secret", /\bwhsec_[A-Za-z\d]{32,}/g],
  ["A Google key", /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28})(?![\w-])/g],
  ["A Hugging Face token", /\bhf_[A-Za-z\d]{34}\b/g],
  ["A model provider's key", /\bsk-(ant|proj|svcacct|or-v1)-(?=[\w-]*\d)[\w-]{40,}/g],
  ["A database address with a password", /\b(rediss?|amqps?):\/\/[\w.-]*:[\w%+=.-]{8,}@[\w.-]+/g],
  ["A GitLab token", /\bglpat-[\w-]{20,}/g],
];

const PLACEHOLDER = /^[^\n]{0,30}x{16}|^xox\w-\D*$/i;
const STAND_IN_HOST = /^([^.]+|127\.0\.0\.1|0\.0\.0\.0|.*\.(local|test|invalid|example)|(.*\.)?example\.\w+)$/;
const MOST_SOUGHT_IN_BASE = 20;
/** Findings cut long lines short, so a secret in one is known by a piece of this length. */
const KNOWN_BY = 12;

/** The secrets that a change adds to any text file, and that the base holds nowhere. */
export async function findSecrets(clone: Clone, base: string, texts: readonly ChangedText[]): Promise<Secrets> {
  const found: (Secret & { file: string })[] = [];
  for (const { path, after } of texts)
    for (const secret of await secretsIn(path, after)) found.push({ ...secret, file: path });

  const old = found.length > 0 ? texts.map(({ before }) => squeeze(before)) : [];
  const unseen = found.filter(({ value }) => !old.some((text) => text.includes(squeeze(value))));
  const fresh = new Set(unseen.map(({ value }) => value));
  for (const value of [...fresh].slice(0, MOST_SOUGHT_IN_BASE))
    if (await clone.holdsLines(base, value.replace(/(\s|\\[rn])+/g, "\n"))) fresh.delete(value);

  const values = [...new Set(found.map(({ value }) => passwordIn(value) ?? value))];
  return {
    findings: unseen
      .filter(({ value }) => fresh.has(value))
      .map(({ file, line, what }) => ({
        kind: "secret",
        file,
        line,
        message: `${what} was added. If it is real, take it out and revoke it.`,
      })),
    hide: (message) => values.reduce(hideFrom, message),
  };
}

/** For a text that others will read. */
export async function withSecretsHidden(text: string): Promise<string> {
  const found = await secretsIn("text.md", text);
  return found.reduce((rest, { value }) => rest.replaceAll(passwordIn(value) ?? value, HIDDEN), text);
}

async function secretsIn(path: string, content: string): Promise<Secret[]> {
  if (!content) return [];
  const { messages } = await lintSource({
    source: { filePath: path, content, contentType: "text" },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  const known = messages
    // An account's number opens nothing.
    .filter(({ messageId }) => messageId !== "AWSAccountID")
    .map(({ ruleId, data, range, loc }) => ({
      what: NAMES[ruleId.replace(/.*-rule-/, "")] ?? "A secret",
      // Some rules give a range that starts at the secret's name.
      value:
        Object.values(data ?? {}).findLast((part): part is string => typeof part === "string" && isIn(content, part)) ??
        content.slice(...range),
      line: loc.start.line,
    }));
  const others = OTHERS.flatMap(([what, pattern]) =>
    [...content.matchAll(pattern)].map(({ 0: value, index }) => ({
      what,
      value,
      line: content.slice(0, index).split("\n").length,
    })),
  );
  const isKnown = ({ value }: Secret): boolean =>
    known.some((secret) => secret.value.includes(value) || value.includes(secret.value));
  return [...known, ...others.filter((secret) => !isKnown(secret))].filter(
    ({ value }) => !PLACEHOLDER.test(value) && !isSampleAddress(value),
  );
}

/** Beside the secret itself, a rule may give the name of its kind, which is short or has spaces. */
function isIn(content: string, part: string): boolean {
  return part.length >= KNOWN_BY && !part.includes(" ") && content.includes(part);
}

/** Such as that of the database in a compose file: a plain word as the password of a host that nobody can reach. */
function isSampleAddress(value: string): boolean {
  const password = passwordIn(value);
  if (password === undefined) return false;
  const looksGenerated = password.length >= KNOWN_BY && /\d\D/.test(password);
  return !looksGenerated && STAND_IN_HOST.test(/@([\w.-]+)/.exec(value)?.[1] ?? "");
}

function passwordIn(value: string): string | undefined {
  return /:\/\/[^:/\s]*:([^@\s]+)@/.exec(value)?.[1];
}

/** A key is the same in a file of its own and in a string with escaped line ends. */
function squeeze(text: string): string {
  return text.replace(/\s|\\[rn]/g, "");
}

function hideFrom(message: string, secret: string): string {
  const [first = "", ...rest] = message.split(secret.slice(0, KNOWN_BY));
  return [first, ...rest.map((piece) => piece.replace(/^[^"'`@]*/, ""))]
    .join(HIDDEN)
    .replace(/[\w+/=-]+/g, (word) => (word.length >= KNOWN_BY && secret.includes(word) ? HIDDEN : word));
}

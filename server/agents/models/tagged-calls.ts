import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";

// Each family of open models has its own markup for a call. It reaches us as text when the server fails to parse it.

/** A call in a reply's text. */
export interface Written {
  start: number;
  end: number;
  name: string;
  /** Broken arguments are passed on as written, never repaired, and so go back to the model as an error. */
  input: string;
  isWhole: boolean;
}

const NAME = String.raw`([\w.-]{1,128})`;
const PREFIX = String.raw`(?:\w{1,20}:|｜DSML｜)?`;

/** Markup that has tags for each argument. `head` gives the tool's name, and `argument` an argument's. */
const WITH_TAGS = [
  // Qwen3-Coder, Seed and Nemotron.
  {
    head: `<function="?${NAME}"?>`,
    argument: `<parameter="?${NAME}"?>`,
    argumentEnd: "</parameter>",
    end: "</function>|</tool_call>",
  },
  // MiniMax and DeepSeek.
  {
    head: `<${PREFIX}(?:invoke|function) name="${NAME}">`,
    argument: `<${PREFIX}param(?:eter)? name="${NAME}"[^<>]{0,40}>`,
    argumentEnd: `</${PREFIX}param(?:eter)?>`,
    end: `</${PREFIX}(?:invoke|function)>`,
  },
  // GLM.
  {
    head: String.raw`<tool_call>\s{0,9}${NAME}(?=\s{0,9}(?:<arg_key>|</tool_call>))`,
    argument: String.raw`<arg_key>${NAME}</arg_key>\s{0,9}<arg_value>`,
    argumentEnd: "</arg_value>",
    end: "</tool_call>",
  },
].map(({ head, argument, argumentEnd, end }) => ({
  head: new RegExp(head, "y"),
  anyArgument: new RegExp(argument),
  argument: new RegExp(String.raw`\s*${argument}(.*?)${argumentEnd}(?=\s*(?:${argument}|${end}))`, "sy"),
  end: new RegExp(String.raw`\s*(?:${end})`, "y"),
}));

/** Markup that names the tool and then gives JSON: Llama's, Mistral's, Kimi's, DeepSeek's two and gpt-oss's. */
const BEFORE_JSON = [
  `<function=${NAME}>?`,
  String.raw`\[TOOL_CALLS\]${NAME}(?:\[ARGS\])?`,
  String.raw`<\|tool_call_begin\|>\s{0,9}(?:functions\.)?${NAME}:\d+\s{0,9}<\|tool_call_argument_begin\|>`,
  String.raw`<｜tool▁call▁begin｜>function<｜tool▁sep｜>${NAME}\s{0,9}\x60{3}json`,
  `<｜tool▁call▁begin｜>${NAME}<｜tool▁sep｜>`,
  String.raw`(?:<\|channel\|>\w{1,20} )?to=functions\.${NAME}[^{}\n]{0,60}<\|message\|>`,
].map((head) => new RegExp(String.raw`${head}\s{0,9}(?=\{)`, "y"));

/** Matches wherever a call in some markup begins. */
export const TAGGED_START = [...BEFORE_JSON, ...WITH_TAGS.map(({ head }) => head)]
  .map(({ source }) => source)
  .join("|");

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** `jsonLength` measures the JSON value that a text begins with. */
export function taggedCallAt(
  text: string,
  start: number,
  tools: readonly LanguageModelV3FunctionTool[],
  jsonLength: (text: string) => number,
): Written | null {
  for (const head of BEFORE_JSON) {
    const [opening, name] = matchAt(head, text, start) ?? [];
    if (!opening || !name) continue;
    const from = start + opening.length;
    const end = from + jsonLength(text.slice(from));
    const input = text.slice(from, end);
    return { start, end, name, input, isWhole: parsed(input) !== undefined };
  }
  for (const markup of WITH_TAGS) {
    const [opening, name] = matchAt(markup.head, text, start) ?? [];
    if (!opening || !name) continue;
    const { properties = {} } = tools.find((tool) => tool.name === name)?.inputSchema ?? {};
    const values: [string, unknown][] = [];
    let at = start + opening.length;
    for (let next = matchAt(markup.argument, text, at); next; next = matchAt(markup.argument, text, at)) {
      const [all, key = "", value = ""] = next;
      // Its closing tag is missing, so it has run on into the next one.
      if (markup.anyArgument.test(value)) break;
      values.push([key, typed(value, properties[key])]);
      at += all.length;
    }
    const [closing] = matchAt(markup.end, text, at) ?? [];
    return closing
      ? { start, end: at + closing.length, name, input: JSON.stringify(Object.fromEntries(values)), isWhole: true }
      : { start, end: start + opening.length, name, input: text.slice(start), isWhole: false };
  }
  return null;
}

/** Markup has only text, so the tool's schema says what is meant. The line break next to each tag is the markup's. */
function typed(written: string, schema: boolean | { type?: unknown } | undefined): unknown {
  const text = written.startsWith("\n") ? written.slice(1).replace(/\n$/, "") : written;
  if (typeof schema !== "object" || [schema.type].flat().includes("string")) return text;
  return parsed(schema.type === "boolean" ? text.toLowerCase() : text) ?? text;
}

export function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";

const BLANKS: Record<string, string> = { string: '"..."', array: '["..."]', integer: "1", number: "1" };

/** A tool's arguments as a form to fill in. Small models copy one of these well, and misread a JSON Schema. */
export function callShape({ inputSchema }: LanguageModelV3FunctionTool): { required: string; optional: string[] } {
  const { properties = {}, required = [] } = inputSchema;
  const blank = (name: string): string => {
    const schema = properties[name];
    return (typeof schema === "object" && BLANKS[String(schema.type)]) || "...";
  };
  return {
    required: `{${required.map((name) => `"${name}": ${blank(name)}`).join(", ")}}`,
    optional: Object.keys(properties).filter((name) => !required.includes(name)),
  };
}

import { styleText } from "node:util";
import { variable, type Environment } from "../config/environment";

export type Style = "green" | "red" | "yellow" | "cyan" | "dim" | "bold";
export type Paint = (style: Style, text: string) => string;

export function wantsColor(stream: NodeJS.WriteStream, env: Environment): boolean {
  const forced = variable(env, "FORCE_COLOR");
  return forced ? !/^(0|false)$/.test(forced) : stream.isTTY && stream.hasColors(env);
}

export function painter(color: boolean): Paint {
  return (style, text) => (color ? styleText(style, text, { validateStream: false }) : text);
}

import { z } from "zod";
import { CheckerError } from "./report";

/** A `tsc` command. Its paths are absolute. */
export interface CompilerCommand {
  /** The folder of the package that provides `tsc`. */
  compiler: string;
  native: boolean;
  cwd: string;
  args: string[];
}

export interface CompilerRequest {
  /** The `node_modules` folders that the install made. */
  installed: string[];
  commands: CompilerCommand[];
}

/** An answer for each command, or null where the command itself has to be run. */
export const CompilerReply = z.array(
  z.object({ errors: z.array(CheckerError), files: z.array(z.string()) }).nullable(),
);
export type CompilerReply = z.infer<typeof CompilerReply>;

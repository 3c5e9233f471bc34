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
  /** The folders inside those that a generator fills. */
  generated: string[];
  /** Each sees the declarations that those before it would have written. */
  commands: CompilerCommand[];
  /** Whether to check only the files that a change can reach. */
  quick: boolean;
}

const CompilerAnswer = z.object({
  errors: z.array(CheckerError),
  files: z.array(z.string()),
  /** Whether the command line would have written files. */
  writes: z.boolean(),
});
export type CompilerAnswer = z.infer<typeof CompilerAnswer>;

export const CompilerReply = z.object({
  /** One for each command, up to the first that has to be run on the command line. */
  answers: z.array(CompilerAnswer),
  memoryMb: z.number(),
});
export type CompilerReply = z.infer<typeof CompilerReply>;

import type { Environment } from "./environment";

/** Where one process keeps its data, and the variables that it was started with. */
export interface Config {
  home: string;
  env: Environment;
}

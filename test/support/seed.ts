/** Fixed, so that a failure can be had again. `SEED=7 npx vitest run` tries other cases. */
export const SEED = Number(process.env.SEED ?? 1);

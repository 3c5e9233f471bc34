/** What a suite has measured, as Markdown, and whether any figure missed its target. */
export interface Report {
  table: string;
  missed: boolean;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

const WARM_UP_ROUNDS = 2;

/** The median of what `measure` gives for each side. The sides take turns, so that a busy moment slows them all. */
export async function inTurns<Side>(
  sides: readonly Side[],
  rounds: number,
  measure: (side: Side) => Promise<number>,
  warmUps = WARM_UP_ROUNDS,
): Promise<number[]> {
  const values = sides.map((): number[] => []);
  for (let round = -warmUps; round < rounds; round++) {
    for (const [index, side] of sides.entries()) {
      const value = await measure(side);
      if (round >= 0) values[index]?.push(value);
    }
  }
  return values.map(median);
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function tableOf(columns: readonly string[], rows: readonly (readonly string[])[]): string {
  return [columns, columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

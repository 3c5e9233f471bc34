import { z } from "zod";
import { HistoryFilter, PeriodFilter } from "../../core/views/history-filter";
import { modelsUsed, searchHistory } from "../../store/history";
import { dayOf } from "../../store/projection";
import { readMetrics } from "../../store/rollups";
import { openRows } from "../../store/run-queries";
import { router, viewer } from "../trpc";

/** Lists and figures over many runs. */
export const historyRouter = router({
  open: viewer.query(({ ctx }) => openRows(ctx.store.database)),

  search: viewer
    .input(HistoryFilter.extend({ before: z.int().optional(), limit: z.int().min(1).max(200).default(25) }))
    .query(({ ctx, input: { before, limit, ...filter } }) =>
      searchHistory(ctx.store.database, filter, { before, limit }),
    ),

  /** What the filters offer. */
  choices: viewer.query(async ({ ctx }) => ({
    models: await modelsUsed(ctx.store.database),
    today: dayOf(Date.now()),
  })),

  metrics: viewer.input(PeriodFilter).query(({ ctx, input }) => readMetrics(ctx.store.database, input)),
});

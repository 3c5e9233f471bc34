import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { TeamDatabase } from "../../store/postgres/database";
import { monthOf } from "../../store/postgres/spending";
import { listWorkers } from "../../store/postgres/workers";

const OPEN = ["queued", "working", "waiting_approval", "blocked"];

export interface Prometheus {
  registry: Registry;
  requests: Histogram<"kind" | "status">;
}

/** The gauges are read from the database at each scrape, so every web process gives the same. */
export function openPrometheus(database: TeamDatabase): Prometheus {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });

  function gauge(name: string, help: string, labelNames: string[], read: () => Promise<[string[], number][]>): void {
    new Gauge({
      ...{ name: `holdpoint_${name}`, help, labelNames, registers },
      async collect() {
        const values = await read();
        this.reset();
        for (const [labels, value] of values) this.labels(...labels).set(value);
      },
    });
  }

  gauge("runs", "Runs that have not ended.", ["status"], async () => {
    const rows = await database.run.groupBy({ by: ["status"], where: { status: { in: OPEN } }, _count: true });
    return OPEN.map((status) => [[status], rows.find((row) => row.status === status)?._count ?? 0]);
  });
  gauge("queue_wait_seconds", "How long the oldest job that no worker has taken has waited.", [], async () => {
    const [row] = await database.$queryRaw<{ seconds: number | null }[]>`
      SELECT extract(epoch FROM now() - min(created_at))::float8 AS seconds FROM graphile_worker.jobs
      WHERE locked_at IS NULL AND attempts < max_attempts`;
    return [[[], row?.seconds ?? 0]];
  });
  gauge("workers", "Workers that are alive.", [], async () => [[[], await database.worker.count()]]);
  gauge("worker_slots", "The runs that workers take at a time, by whether one is at work.", ["state"], async () => {
    const workers = await listWorkers(database);
    const busy = workers.reduce((sum, { runs }) => sum + runs.length, 0);
    return [
      [["busy"], busy],
      [["free"], workers.reduce((sum, { slots }) => sum + slots, 0) - busy],
    ];
  });
  gauge("month_spent_dollars", "What each project's models have cost in this month.", ["project", "name"], async () => {
    const spent = await database.spending.findMany({ where: { month: monthOf(Date.now()) } });
    const projects = await database.project.findMany({ select: { id: true, name: true } });
    return projects.map(({ id, name }) => [[id, name], spent.find(({ projectId }) => projectId === id)?.usd ?? 0]);
  });

  const requests = new Histogram({
    name: "holdpoint_http_request_seconds",
    help: 'How long this process took to answer. Streams are of the kind "stream".',
    labelNames: ["kind", "status"],
    registers,
  });
  return { registry, requests };
}

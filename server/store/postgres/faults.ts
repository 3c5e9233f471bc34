// Classifies errors, whether they come straight from the driver or wrapped by Prisma.

/** SQLSTATEs of a broken or refused connection, then the system's codes, then Prisma's. */
const OUTAGE_CODES =
  /^(08...|57P0[1-3]|25P03|53300|E(CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|NOENT)|P10(01|02|08|17)|P2037)$/;
/** For a raw query Prisma has one code, whatever went wrong, and only its adapter's kind says more. */
const OUTAGE_KINDS = ["ConnectionClosed", "DatabaseNotReachable", "SocketTimeout"];
/** The driver gives these no code. */
const OUTAGE_MESSAGES =
  /Connection terminated|Query read timeout|timeout exceeded when trying to connect|and is not queryable/;

interface Wrapped {
  code?: unknown;
  originalCode?: unknown;
  kind?: unknown;
  syscall?: unknown;
  path?: unknown;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

function codesOf(error: unknown): string[] {
  if (typeof error !== "object" || error === null) return [];
  const { code, originalCode, kind, path, cause, meta } = error as Wrapped;
  // A missing file is an ENOENT too, like the socket of a server that is down.
  const own = path ? [] : [code, originalCode, kind].filter((value) => typeof value === "string");
  return [...own, ...codesOf(cause), ...codesOf(meta?.driverAdapterError)];
}

/** Whether the database can't be reached. A write that failed in this way may still have been committed. */
export function isOutage(error: unknown): boolean {
  return (
    codesOf(error).some((code) => OUTAGE_CODES.test(code) || OUTAGE_KINDS.includes(code)) ||
    (error instanceof Error && OUTAGE_MESSAGES.test(error.message))
  );
}

const hasCode =
  (code: string) =>
  (error: unknown): boolean =>
    codesOf(error).includes(code);

export const isDuplicate = hasCode("23505");
export const isDeadlock = hasCode("40P01");

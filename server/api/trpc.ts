import { initTRPC, TRPCError } from "@trpc/server";
import { z } from "zod";
import { UserFacingError, type ErrorCode } from "../run/errors";
import { megabytes, MOST } from "../run/size-limits";
import type { Services } from "../services";
import { asKnownFault } from "../settings/disk";

const STATUS = {
  usage: "BAD_REQUEST",
  not_found: "NOT_FOUND",
  conflict: "CONFLICT",
  environment: "PRECONDITION_FAILED",
} as const;

function explain({ cause, code, message }: TRPCError): { reason: ErrorCode | "internal"; message: string } {
  if (code === "PAYLOAD_TOO_LARGE")
    return { reason: "usage", message: `The request is over ${megabytes(MOST.requestBytes)}: send less text.` };
  if (cause instanceof UserFacingError) return { reason: cause.code, message: cause.message };
  const issue = cause instanceof z.ZodError ? cause.issues[0] : undefined;
  if (!issue) return { reason: "internal", message };
  // Our own messages are whole sentences. zod's need the field's name to make sense.
  return {
    reason: "usage",
    message: issue.message.endsWith(".") ? issue.message : `${issue.path.join(".")}: ${issue.message}.`,
  };
}

const t = initTRPC.context<Services>().create({
  // Never send a stack trace.
  isDev: false,
  errorFormatter({ shape, error }) {
    const { reason, message } = explain(error);
    return { ...shape, message, data: { ...shape.data, reason } };
  },
});

export const router = t.router;

export const OfRun = z.object({ runId: z.string() });
/** A client that isn't sure whether a command arrived can send it again with the same key. */
export const Keyed = { commandKey: z.string().max(100).optional() };

export const procedure = t.procedure.use(async ({ next, ctx }) => {
  const result = await next();
  const cause = result.ok ? null : asKnownFault(result.error.cause, ctx.home);
  if (cause) throw new TRPCError({ code: STATUS[cause.code], cause });
  return result;
});

/** A client that may send a command twice puts the same random text in this header both times. */
export const COMMAND_HEADER = "idempotency-key";

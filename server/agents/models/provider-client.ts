import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from "@ai-sdk/provider";

export interface ProviderClient {
  /** Settles when the reply begins. */
  stream(call: LanguageModelV3CallOptions): Promise<AsyncIterable<LanguageModelV3StreamPart>>;
  /** The ids of calls that the provider takes. */
  callId(): RegExp;
  /** Whether this refusal has taught it to put the request another way. */
  learnFrom?(error: unknown): boolean;
  /** Once it has, its address is right, and silence there is an outage. */
  hasAnswered?: boolean;
  /** How many of the tools' pictures a request may hold, once the provider has refused more. */
  mostPictures?: number;
}

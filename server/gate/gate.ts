import type { Config } from "../config/config";
import { readSettings } from "../config/stored-settings";
import type { Gathered } from "../core/model/evidence";
import { repeatAfterSleep } from "../system/awake-clock";
import { Turns } from "../system/turns";
import type { KnownBase } from "./baseline";
import type { GateContext } from "./context";
import type { EvidenceRequest } from "./evidence/request";
import type { GateRequest, Judgement } from "./judge";
import type { ProbeRequest, TestProbe, TypeProbe } from "./probes";

/** All that the rest of Holdpoint asks of a project's compiler and tests. */
export interface Gate {
  /** Checks the snapshot's base, unless its result is on disk. */
  knowBase(context: GateContext): Promise<KnownBase>;
  judge(request: GateRequest): Promise<Judgement>;
  /** Quick looks for an agent at work. They give no verdict. */
  probeTypes(request: ProbeRequest): Promise<TypeProbe>;
  probeTests(request: ProbeRequest): Promise<TestProbe>;
  /** Runs the project's `prepare` commands, unless their output is there. */
  generate(context: GateContext): Promise<void>;
  /** How well the tests hold a change. It leaves the workspace in any state, so it needs one that no run uses. */
  gatherEvidence(request: EvidenceRequest): Promise<Gathered>;
  /** For heavy work that must hold up no check. When one comes, `work` is aborted, and begins again after it. */
  whenIdle<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
}

/** Its parts bring in a compiler, so each is loaded when it is first needed. */
export function createGate({ home }: Config): Gate {
  // Runs mostly wait for their models, so many fit on a machine where few test suites do. These take turns.
  const turns = new Turns("checks", () => readSettings(home).parallelChecks);
  const inTurn = <Context extends GateContext, T>(
    context: Context,
    work: (context: Context) => Promise<T>,
  ): Promise<T> => turns.take(context.workspace.waiter, context.signal, (stepAside) => work({ ...context, stepAside }));
  return {
    async knowBase(context) {
      const { knowBase, recallBase } = await import("./baseline");
      return (await recallBase(context)) ?? inTurn(context, knowBase);
    },
    async judge(request) {
      const { runGate } = await import("./judge");
      return repeatAfterSleep(
        () => inTurn(request, runGate),
        ({ verdict }) => !verdict.passed,
      );
    },
    async generate(context) {
      await (await import("./probes")).generate(context);
    },
    async gatherEvidence(request) {
      const { gather } = await import("./evidence/gather");
      const { workspace, signal, yields } = request;
      return gather(request, {
        seconds: readSettings(home).mutantSeconds,
        inTurn: (work) =>
          yields ? turns.borrow(signal, work) : turns.take(workspace.waiter, signal, () => work(signal)),
      });
    },
    whenIdle: (signal, work) => turns.borrow(signal, work),
    async probeTypes(request) {
      const { probeTypes } = await import("./probes");
      return probeTypes(request);
    },
    async probeTests(request) {
      const { probeTests } = await import("./probes");
      return inTurn(request, probeTests);
    },
  };
}

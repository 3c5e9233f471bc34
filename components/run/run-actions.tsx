import { useMutation } from "@tanstack/react-query";
import { Ban, CornerDownRight, Download, FileJson, GitBranch, MessageCircle, RotateCw, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { hasEnded } from "@/server/core/run/state";
import type { RunView } from "@/server/core/views/view";
import { client } from "../data/api";
import { useAddress } from "../data/use-address";
import { useCaller } from "../data/use-caller";
import { Button, LinkButton } from "../ui/button";
import { Menu } from "../ui/menu";
import { onDemand, useModule } from "../ui/on-demand";
import { Key } from "../ui/shortcut";

const DeleteRun = onDemand("delete-run", async () => (await import("../storage/delete-run")).DeleteRun);

function save(href: string, download: string): void {
  Object.assign(document.createElement("a"), { href, download }).click();
}

async function downloadPatch(runId: string): Promise<void> {
  const encoded = await client.changes.patch.query({ runId });
  const url = URL.createObjectURL(new Blob([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))]));
  save(url, `holdpoint-${runId}.patch`);
  URL.revokeObjectURL(url);
}

export function RunActions({ run, onReview }: { run: RunView; onReview: (() => void) | null }): ReactNode {
  const router = useRouter();
  const [asking, setAsking] = useState<"cancel" | "takeOver" | "delete" | null>(null);
  const close = (): void => setAsking(null);
  const dialogs = useModule("run-dialogs", () => import("./run-dialogs")).data;
  const download = useMutation({ mutationFn: downloadPatch });
  const { is } = useCaller();
  const ended = hasEnded(run.status);
  const [, setParams] = useAddress();
  const again = is("member") && !run.review && `/new?again=${run.id}`;
  const againWords = run.kind === "question" ? "Ask again" : "Run again";
  const cameToNothing = ended && run.status !== "done";
  // An answered question's page has boxes for both.
  const mayGoOn = is("member") && !(run.kind === "question" && run.status === "done");
  const hasWork = run.files.length > 0;
  const { pull } = run;
  const isOnPull = run.delivery?.pull?.existing !== undefined;
  const mayTakeOver = hasWork && is("approver") && (isOnPull ? Boolean(pull?.round) : !run.merged);
  const mayCancel = !ended && is("member") && run.stop?.reason !== "pull_request";
  // Nothing can be added to someone else's pull request.
  const mayFollowUp = mayGoOn && ended && !run.delivery?.pull?.existing?.isReviewed;

  return (
    <div className="flex flex-wrap gap-2">
      {onReview && (
        <Button look="primary" onClick={onReview}>
          Review the change
          <Key>c</Key>
        </Button>
      )}
      {mayGoOn && (
        <Button shortcut="a" onClick={() => setParams({ ask: 1 })}>
          <MessageCircle />
          Ask
        </Button>
      )}
      {mayFollowUp && pull?.mayHandOver && (
        <Button shortcut="f" onClick={() => setParams({ more: 1 })}>
          <CornerDownRight />
          Follow up
        </Button>
      )}
      {mayFollowUp && !pull?.mayHandOver && (
        <LinkButton shortcut="f" href={`/new?follow=${run.id}`}>
          <CornerDownRight />
          Follow up
        </LinkButton>
      )}
      {cameToNothing && again && (
        <LinkButton href={again}>
          <RotateCw />
          <span className="max-sm:sr-only">{againWords}</span>
        </LinkButton>
      )}
      <Menu
        label="More actions"
        items={[
          hasWork && { icon: Download, label: "Download the patch", onSelect: () => download.mutate(run.id) },
          { icon: FileJson, label: "Export the run", onSelect: () => save(`/api/runs/${run.id}.jsonl`, "") },
          mayTakeOver && { icon: GitBranch, label: "Take over as a branch", onSelect: () => setAsking("takeOver") },
          !cameToNothing &&
            again !== false && { icon: RotateCw, label: againWords, onSelect: () => router.push(again) },
          mayCancel && {
            icon: Ban,
            label: pull ? "Give up this round" : "Cancel the run",
            onSelect: () => setAsking("cancel"),
          },
          is("admin") && { icon: Trash2, label: "Delete the run", onSelect: () => setAsking("delete") },
        ]}
      />
      {asking === "cancel" && dialogs && <dialogs.CancelRun run={run} onClose={close} />}
      {asking === "delete" && <DeleteRun runId={run.id} onClose={close} />}
      {asking === "takeOver" && dialogs && <dialogs.TakeOver run={run} onClose={close} />}
      {download.error && dialogs && <dialogs.NoPatch error={download.error} onClose={download.reset} />}
    </div>
  );
}

import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { StoragePart } from "@/server/storage/usage";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Card, Table } from "../ui/layout";
import { Loaded, Notice, Refusal } from "../ui/states";
import { Code } from "../ui/text";
import { StillThere } from "./gone";

const PARTS: Record<StoragePart, string> = {
  database: "Runs and projects",
  upgradeCopies: "Copies of the database from before an upgrade",
  clones: "Clones of the repositories",
  workspaces: "Workspaces, and what checks keep",
  packages: "Downloaded packages",
  tools: "Node, package managers, browsers and agents",
  rest: "Open runs’ /tmp, examples and settings",
};

function size(bytes: number): string {
  const [amount, unit] = bytes < 1024 ** 3 ? [bytes / 1024 ** 2, "MB"] : [bytes / 1024 ** 3, "GB"];
  return bytes > 0 && amount < 0.1 ? "< 0.1 MB" : `${amount.toFixed(1)} ${unit}`;
}

export function StorageCard(): ReactNode {
  // Measuring walks through every installed package.
  const query = useQuery(api.data.storage.queryOptions(undefined, { refetchOnWindowFocus: false }));
  const free = useMutation(api.data.free.mutationOptions({ onSuccess: () => query.refetch() }));
  return (
    <Card id="storage" title="Storage">
      <Loaded query={query}>
        {({ folder, parts, postgres, pending }) => {
          const held = Object.entries(PARTS)
            .map(([part, words]) => ({ words, bytes: parts[part as StoragePart] }))
            .filter(({ bytes }) => bytes > 0);
          const total = held.reduce((sum, { bytes }) => sum + bytes, 0);
          return (
            <>
              <p>
                {postgres === null ? "The" : `The database in PostgreSQL takes ${size(postgres)}. This web server’s`}{" "}
                data folder, <Code>{folder}</Code>, holds {size(total)}.
                {postgres !== null && " Each worker has its own, and deletes its idle workspaces after a day."}
              </p>
              {held.length > 0 && (
                <Table
                  label="What the data folder holds"
                  columns={["What", "Size"]}
                  rows={held.map(({ words, bytes }) => [words, size(bytes)])}
                />
              )}
              {pending && <StillThere why={pending} />}
            </>
          );
        }}
      </Loaded>
      <Refusal error={free.error} />
      {free.data && (
        <Notice tone="good">
          {free.data.bytes > 0 ? `Freed ${size(free.data.bytes)}.` : "There was nothing to free."}
          {!free.data.isWhole && " What runs and checks are using just now has been left."}
        </Notice>
      )}
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        <Button busy={free.isPending} onClick={() => free.mutate()}>
          Free space
        </Button>
        <p className="flex-1 basis-56 text-xs text-muted">
          It removes only what can be made again, such as workspaces and downloads. The next run installs anew.
        </p>
      </div>
    </Card>
  );
}

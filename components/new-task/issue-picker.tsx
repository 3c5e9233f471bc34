import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api } from "../data/api";
import { Input } from "../ui/form";
import { Loaded, Notice, Paged } from "../ui/states";

export function IssuePicker({ projectId, onPick }: { projectId: string; onPick: (number: number) => void }): ReactNode {
  const query = useQuery(api.forge.issues.queryOptions({ projectId }));
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(/\s+/);
  return (
    <Loaded query={query}>
      {({ issues, problem }) => {
        if (problem) return <Notice tone="hold">{problem}</Notice>;
        if (issues.length === 0) return <p className="text-muted">The repository has no open issue.</p>;
        const found = issues.filter(({ number, title }) =>
          words.every((word) => `#${number} ${title}`.toLowerCase().includes(word)),
        );
        return (
          <div className="flex flex-col gap-1 rounded-md border p-2">
            <Input
              bare
              autoFocus
              type="search"
              label="Search the open issues"
              placeholder="Search the open issues"
              value={search}
              onChange={({ target }) => setSearch(target.value)}
              onKeyDown={(event) => {
                if (event.key !== "Enter") return;
                // It would otherwise start the task.
                event.preventDefault();
                if (found[0]) onPick(found[0].number);
              }}
            />
            {found.length === 0 && <p className="p-2 text-muted">No open issue has these words in its title.</p>}
            <Paged items={found} size={8}>
              {(shown) => (
                <ul aria-label="Open issues">
                  {shown.map(({ number, title }) => (
                    <li key={number}>
                      <button
                        type="button"
                        onClick={() => onPick(number)}
                        className="w-full rounded-md px-2 py-1.5 text-left wrap-anywhere hover:bg-raised"
                      >
                        <span className="text-muted">#{number}</span> {title}
                      </button>
                    </li>
                  ))}
                </ul>
              )}
            </Paged>
          </div>
        );
      }}
    </Loaded>
  );
}

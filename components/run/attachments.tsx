import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import type { ShownAttachment } from "@/server/core/views/timeline";

/** What a person gave with their words. An image opens whole in a tab of its own. */
export function Attachments({ files = [] }: { files?: readonly ShownAttachment[] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul aria-label="Attachments" className="mt-1.5 flex flex-wrap items-end gap-1.5">
      {files.map((file, index) => (
        <li key={index} className="max-w-full overflow-hidden rounded-md border bg-surface">
          {"blob" in file ? (
            <a href={`/api/images/${file.blob}`} target="_blank" title={file.name} className="block -outline-offset-2">
              <img
                src={`/api/images/${file.blob}`}
                alt={file.name}
                loading="lazy"
                className="h-20 max-w-48 min-w-12 object-cover object-top-left"
              />
            </a>
          ) : (
            <span className="flex h-7 items-center gap-1.5 px-2 text-xs">
              <FileText className="text-muted" />
              <span className="truncate">{file.name}</span>
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Input } from "../ui/form";

/** A link or a key that the server keeps only a hash of. */
export function ShownOnce({ label, hint, secret }: { label: string; hint: ReactNode; secret: string }): ReactNode {
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(secret) });
  return (
    <div role="status" className="flex items-start gap-2 rounded-md bg-good-soft p-3">
      <Input
        mono
        readOnly
        label={label}
        hint={hint}
        value={secret}
        className="flex-1"
        onFocus={({ target }) => target.select()}
      />
      {isSecureContext && (
        <Button className="mt-6.5" onClick={() => copy.mutate()}>
          {copy.isSuccess ? "Copied" : "Copy"}
        </Button>
      )}
    </div>
  );
}

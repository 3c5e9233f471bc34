import { use, type ComponentProps, type ReactNode } from "react";
import { Input } from "../ui/form";
import { FormContext } from "../ui/form-context";

/** For a secret that the server never gives back. The form's draft holds its stamp until a new one is typed. */
export function SecretInput({
  name,
  stamp,
  ...props
}: ComponentProps<typeof Input> & { name: string; stamp: string | null | undefined }): ReactNode {
  const { draft } = use(FormContext);
  const isTyped = draft?.isChanged(name) ?? false;
  return (
    <Input
      mono
      {...props}
      name={name}
      data-changed={isTyped || undefined}
      value={isTyped ? draft?.texts[name] : ""}
      onChange={({ target }) => draft?.set(name, target.value.trim() || (stamp ?? ""), { isSecret: true })}
    />
  );
}

import { Check, Copy, type LucideIcon, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "./action";
import { Dialog } from "./Dialog";
import { Form } from "./Form";
import { toast } from "./Toasts";

interface Look {
  label: string;
  icon?: LucideIcon;
  /** An `icon` button shows its label only as a tip. */
  kind?: "primary" | "danger" | "quiet" | "icon";
  disabled?: boolean;
}

export function Button({
  label,
  icon: Icon,
  kind,
  disabled,
  busy,
  onClick,
}: Look & { busy?: boolean; onClick: () => void }) {
  const tip = kind === "icon" ? label : undefined;
  return (
    <button
      type="button"
      class={`button ${kind ?? ""}`}
      aria-label={tip}
      title={tip}
      aria-busy={busy}
      aria-disabled={busy}
      disabled={disabled}
      onClick={onClick}
    >
      {Icon && <Icon />}
      {!tip && label}
    </button>
  );
}

export function LinkButton({ label, icon: Icon, kind, href }: Look & { href: string }) {
  const tip = kind === "icon" ? label : undefined;
  return (
    <a class={`button ${kind ?? ""}`} aria-label={tip} title={tip} href={href}>
      {Icon && <Icon />}
      {!tip && label}
    </a>
  );
}

export function ActionButton({ action, ...look }: Look & { action: () => Promise<unknown> }) {
  const { busy, run } = useAction();
  return <Button {...look} busy={busy} onClick={() => run(action)} />;
}

export function DialogButton({
  title,
  children,
  ...look
}: Look & { title?: string; children: (close: () => void) => ComponentChildren }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <Button {...look} onClick={() => setOpen(true)} />
      {open && (
        <Dialog title={title ?? look.label} close={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

interface DeleteProps {
  name: string;
  /** What follows from deleting it. */
  children: ComponentChildren;
  action: () => Promise<unknown>;
  /** In a table's row it is only an icon. */
  small?: boolean;
}

export function DeleteButton({ name, children, action, small }: DeleteProps) {
  return (
    <DialogButton
      label={small ? `Delete ${name}` : "Delete"}
      title={`Delete ${name}?`}
      icon={Trash2}
      kind={small ? "icon" : undefined}
    >
      {(close) => (
        <Form submit="Delete" danger close={close} action={() => action().then(() => `Deleted ${name}.`)}>
          <p>{children}</p>
        </Form>
      )}
    </DialogButton>
  );
}

export function CopyButton({ label = "Copy", text }: { label?: string; text: string }) {
  const [copied, setCopied] = useState(false);
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!isSecureContext) return null;
  const copy = () =>
    navigator.clipboard.writeText(text).then(() => {
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    }, toast);
  return <Button label={copied ? "Copied" : label} icon={copied ? Check : Copy} kind="icon" onClick={copy} />;
}

export function Switch({
  label,
  on,
  change,
}: {
  label: string;
  on: boolean;
  change: (on: boolean) => Promise<unknown>;
}) {
  const { busy, run } = useAction();
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-label={label}
      aria-checked={on}
      aria-busy={busy}
      aria-disabled={busy}
      onClick={() => run(() => change(!on))}
    />
  );
}

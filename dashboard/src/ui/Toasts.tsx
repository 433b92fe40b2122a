import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { Sentence } from "./Sentence";

const shown = signal<{ text: string; failed: boolean }>();

const dismiss = () => {
  shown.value = undefined;
};

/** Says how an action went. A failure stays until it is dismissed or replaced. */
export function toast(outcome: string | Error) {
  const next = outcome instanceof Error ? { text: outcome.message, failed: true } : { text: outcome, failed: false };
  shown.value = next;
  if (!next.failed) setTimeout(() => shown.value === next && dismiss(), 4000);
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {shown.value && (
        <div class="toast">
          <span class={shown.value.failed ? "dot bad" : "dot good"} />
          <span class="grow">{shown.value.failed ? <Sentence text={shown.value.text} /> : shown.value.text}</span>
          <button type="button" class="button icon" aria-label="Dismiss" onClick={dismiss}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}

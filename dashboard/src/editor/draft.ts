import { signal } from "@preact/signals";
import { workspace } from "../api/client";
import { useMe } from "../api/me";
import { route } from "../lib/route";

/** Unsaved edits outlive a visit to another page, and the browser asks before it drops them. */
const drafts = signal<Record<string, unknown>>({});

addEventListener("beforeunload", (event) => {
  if (Object.values(drafts.value).some((draft) => draft !== undefined)) event.preventDefault();
});

/** The unsaved edit of the open item. Set it to `undefined` to drop it. */
export function useDraft<T>(variant = "") {
  // Whoever signs in next must not take it for what is stored.
  const { owner, role } = useMe();
  const key = JSON.stringify([owner, role, workspace.value, route.value.page, route.value.item, variant]);
  const set = (draft: T | undefined) => {
    drafts.value = { ...drafts.value, [key]: draft };
  };
  return [drafts.value[key] as T | undefined, set] as const;
}

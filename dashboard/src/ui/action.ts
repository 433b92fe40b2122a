import { useState } from "preact/hooks";
import { refresh } from "../api/queries";
import { toast } from "./Toasts";

/** Runs something that changes the server: one at a time, then the screen catches up. Text that it returns is shown. */
export function useAction(onError: (error: Error) => void = toast) {
  const [busy, setBusy] = useState(false);
  async function run(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    try {
      const said = await action();
      if (typeof said === "string") toast(said);
    } catch (error) {
      onError(error as Error);
    }
    await refresh();
    setBusy(false);
  }
  return { busy, run };
}

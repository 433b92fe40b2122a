import type { Schema } from "../../api/client";
import { link } from "../../lib/route";
import { Sentence } from "../../ui/Sentence";
import { HookLink, Status } from "../../ui/Values";

/** `hookwright import` leaves its result for each entry in the hook's description. */
export function importedOf(hooks: Schema["StoredHook"][] = []) {
  return hooks.flatMap((hook) => {
    const [, id, reason] =
      /^Imported from the webhook `(.*?)`(?:, and switched off: (.*))?$/s.exec(hook.description ?? "") ?? [];
    return id ? [{ hook, id, reason: hook.enabled ? undefined : reason }] : [];
  });
}

export function Imported({ entries }: { entries: ReturnType<typeof importedOf> }) {
  return (
    <>
      <p class="muted">
        What <code>hookwright import webhook</code> made. Unlike before, commands start with a clean environment, have a
        timeout and run one at a time. Senders deliver to the <a href={link("endpoints")}>endpoints</a> of the same
        names.
      </p>
      <ul class="card lines" aria-label="Imported hooks">
        {entries.map(({ hook, id, reason }) => (
          <li key={hook.name}>
            <div class="grow">
              <HookLink name={hook.name} /> {id !== hook.name && <span class="muted">was {id}</span>}
              <p class="hint">{reason ? <Sentence text={reason} /> : hook.file}</p>
            </div>
            <Status is={hook.enabled ? "active" : reason ? "blocked" : "off"} />
          </li>
        ))}
      </ul>
    </>
  );
}

import type { Schema } from "../../api/client";
import { count } from "../../lib/format";
import { HookLink } from "../../ui/Values";

type Explanation = Schema["Explanation"];

export function WhyNot({ miss: { filter, expected, actual } }: { miss: Explanation }) {
  if (filter === "enabled") return <>It is switched off.</>;
  if (filter === "chain") return <>It would have fired, but {actual?.replaceAll("`", "")}.</>;
  if (filter === "denied") return <>It would have run, but the event was denied.</>;
  return (
    <>
      Its <strong>{filter}</strong> filter is <code>{expected}</code>, and the event has <code>{actual}</code>
    </>
  );
}

function Reasons({ misses }: { misses: Explanation[] }) {
  return (
    <ul class="stack tight">
      {misses.map((miss, index) => (
        <li key={index}>
          <HookLink name={miss.hook} />
          <p class="hint">
            <WhyNot miss={miss} />
          </p>
        </li>
      ))}
    </ul>
  );
}

/** Why each other hook did not fire. Near misses come first. */
export function Misses({ explanations }: { explanations: Explanation[] }) {
  const misses = explanations.filter(({ matched }) => !matched);
  const { near = [], far = [] } = Object.groupBy(misses, ({ filter }) => (filter === "type" ? "far" : "near"));
  if (!misses.length) return <p class="muted">There are no other hooks.</p>;
  return (
    <>
      {near.length > 0 && <Reasons misses={near} />}
      {far.length > 0 && (
        <details>
          <summary>{count(far.length, "hook listens", "hooks listen")} to other event types</summary>
          <Reasons misses={far} />
        </details>
      )}
    </>
  );
}

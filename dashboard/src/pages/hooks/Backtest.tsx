import type { Schema } from "../../api/client";
import { count, number } from "../../lib/format";
import { link } from "../../lib/route";
import { Json } from "../../ui/Code";
import { Notice } from "../../ui/States";
import { Status, Time, toneOf } from "../../ui/Values";
import { WhyNot } from "../events/Misses";

const MOST_SHOWN = 25;

const INCOMPLETE = (
  <p class="hint">Hooks that need a process or the network were skipped, so a real decision may differ.</p>
);

function Effect({ trial: { before, after, changed, error } }: { trial: Schema["Trial"] }) {
  if (error) return <Status is="failed" />;
  if (before === after) return <Status is={changed ? "patched" : "fires"} />;
  return (
    <>
      <span class="aside">{before} →</span>
      <Status is={after} />
    </>
  );
}

/** What a draft would have done to stored events. */
export function BacktestResult({ result }: { result: Schema["Backtest"] }) {
  const { scanned, matched, changed, items, truncated, incomplete } = result;
  if (!scanned) return <Notice tone="plain">No stored event has this hook’s type yet.</Notice>;
  const shown = items.toSorted((a, b) => Number(b.changed) - Number(a.changed)).slice(0, MOST_SHOWN);
  return (
    <>
      <Notice tone={changed ? "warn" : "plain"}>
        It fires for {number(matched)} of {truncated && "the newest "}
        {count(scanned, "stored event")}, and changes the outcome of {changed ? number(changed) : "none"}.
      </Notice>
      {shown.length > 0 && (
        <ul class="card lines" aria-label="Affected events">
          {shown.map((trial) => (
            <li key={trial.id}>
              <span class="grow stack none">
                <a class="cut" href={link("events", trial.id)}>
                  {trial.summary || trial.type}
                </a>
                <span class="hint">{trial.error ?? <Time at={trial.time} />}</span>
              </span>
              <Effect trial={trial} />
            </li>
          ))}
        </ul>
      )}
      {items.length > shown.length && (
        <p class="hint">These are the first {MOST_SHOWN}, with changed outcomes first.</p>
      )}
      {incomplete && INCOMPLETE}
    </>
  );
}

/** What a draft does to one sample. */
export function SampleResult({ result }: { result: Schema["Backtest"] }) {
  const [trial] = result.items;
  if (!trial) return null;
  if (!trial.matched)
    return <Notice tone="plain">It does not fire. {trial.explanation && <WhyNot miss={trial.explanation} />}</Notice>;
  return (
    <>
      <Notice tone={trial.error ? "bad" : trial.after === "none" ? "good" : toneOf(trial.after)}>
        <strong>It fires{trial.after !== "none" && `, and the decision is ${trial.after}`}.</strong>{" "}
        {trial.error ?? trial.reason ?? trial.context}
      </Notice>
      {trial.data != null && <Json value={trial.data} />}
      {result.incomplete && INCOMPLETE}
    </>
  );
}

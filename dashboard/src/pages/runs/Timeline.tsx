import type { Schema } from "../../api/client";
import { duration } from "../../lib/format";
import { now } from "../../lib/preferences";
import { here } from "../../lib/route";
import type { Tone } from "../../ui/States";

interface Stretch {
  from: number;
  to: number;
  tone: Tone;
  attempt?: Schema["Attempt"];
}

function stretches(run: Schema["Run"]) {
  const end = run.finishedAt ? Date.parse(run.finishedAt) : Math.max(now.value, Date.now());
  const all: Stretch[] = [];
  let cursor = Date.parse(run.createdAt);
  for (const attempt of run.attempts) {
    const from = Date.parse(attempt.startedAt);
    // Only the latest attempts are kept, so the time before the first of them may not have been waiting.
    if (all.length || attempt.number === 1) all.push({ from: cursor, to: from, tone: "plain" });
    cursor = attempt.finishedAt ? Date.parse(attempt.finishedAt) : end;
    all.push({ from, to: cursor, attempt, tone: attempt.error ? "bad" : attempt.finishedAt ? "good" : "info" });
  }
  if (run.status === "queued" || !all.length)
    all.push({ from: cursor, to: end, tone: run.status === "queued" ? "warn" : "plain" });
  return all;
}

/** Waiting and attempts on one time axis. `shown` is the attempt whose output is open. */
export function Timeline({ run, shown }: { run: Schema["Run"]; shown: number }) {
  const all = stretches(run);
  const start = all[0]?.from ?? 0;
  const share = (ms: number) => `${(99 * Math.max(ms, 0)) / Math.max((all.at(-1)?.to ?? 0) - start, 1)}%`;
  return (
    <ol aria-label="Timeline">
      {all.map(({ from, to, tone, attempt }, index) => (
        <li
          key={index}
          class="span-row"
          title={attempt && [`On ${attempt.node}`, attempt.error].filter(Boolean).join(": ")}
        >
          {!attempt ? (
            <span class="muted">Waiting</span>
          ) : attempt.number === shown ? (
            <strong>Attempt {attempt.number}</strong>
          ) : (
            <a href={here({ attempt: attempt.number === run.attempt ? null : String(attempt.number) })}>
              Attempt {attempt.number}
            </a>
          )}
          <span class="span-track">
            <span class={`span-bar ${tone}`} style={{ left: share(from - start), width: share(to - from) }} />
            {attempt?.error && <span class="unseen">{attempt.error}</span>}
          </span>
          <span class="aside">{duration(to - from)}</span>
        </li>
      ))}
    </ol>
  );
}

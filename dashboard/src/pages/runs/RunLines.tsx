import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { link } from "../../lib/route";
import { Sentence } from "../../ui/Sentence";
import { Loaded } from "../../ui/States";
import { Elapsed, Status, Time } from "../../ui/Values";

export function Took({ run }: { run: Schema["Run"] }) {
  return run.startedAt && run.status !== "queued" ? <Elapsed from={run.startedAt} to={run.finishedAt} /> : null;
}

/** The latest runs of an event or a hook. */
export function RunLines({ filter, limit = 100 }: { filter: { event?: string; hook?: string }; limit?: number }) {
  const runs = useGet("/v1/runs", { query: { ...filter, limit } });
  return (
    <Loaded query={runs}>
      {({ items }) =>
        items.length ? (
          <ul class="card lines">
            {items.map((run) => (
              <li key={run.id}>
                <Status is={run.status} />
                <a class="cut" href={link("runs", run.id)}>
                  {filter.hook ? run.eventType : run.hook}
                </a>
                <span class="grow cut muted">{run.error && <Sentence text={run.error} />}</span>
                <span class="aside">{filter.hook ? <Time at={run.createdAt} /> : <Took run={run} />}</span>
              </li>
            ))}
          </ul>
        ) : (
          <p class="muted">No runs are stored.</p>
        )
      }
    </Loaded>
  );
}

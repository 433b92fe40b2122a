import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { duration } from "../../lib/format";
import { filter, param } from "../../lib/route";
import { Segments } from "../../ui/Filters";
import { Page } from "../../ui/Layout";
import { Loaded } from "../../ui/States";
import { Attention } from "./Attention";
import { Chart, type Series } from "./Chart";
import { FirstSteps } from "./FirstSteps";

const SPANS: Record<string, string> = { "15m": "15 min", "1h": "1 hour", "24h": "24 hours", "7d": "7 days" };

export default function Overview() {
  const stats = useGet("/v1/stats");
  const span = param("span") ?? "1h";
  const started = Boolean(stats.data?.events);
  const activity = useGet("/v1/stats/activity", { query: { span } }, { pace: "slow", keep: true, enabled: started });
  const spans = (
    <Segments
      label="Time span"
      value={span}
      choices={SPANS}
      onChange={(next) => filter({ span: next === "1h" ? null : next })}
    />
  );
  return (
    <Page title="Overview" actions={started && spans}>
      <Loaded query={stats}>
        {({ runs }) => (
          <>
            <Attention quiet={!started} />
            {started ? (
              <Loaded query={activity}>{({ points }) => <Charts points={points} runs={runs} />}</Loaded>
            ) : (
              <FirstSteps />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Charts({ points, runs }: { points: Schema["ActivityPoint"][]; runs: Schema["RunCounts"] }) {
  type Point = (typeof points)[number];
  const sum = (of: (point: Point) => number) => points.reduce((total, point) => total + of(point), 0);
  const total = (label: string, field: Series["field"], tone: Series["tone"]) => ({
    label,
    field,
    tone,
    overall: sum((point) => point[field] ?? 0),
  });
  const mean = (field: "eventMs" | "waitMs", weight: (point: Point) => number): Series => {
    const counted = (point: Point) => (point[field] == null ? 0 : Math.max(weight(point), 1));
    const overall = sum(counted) ? sum((point) => (point[field] ?? 0) * counted(point)) / sum(counted) : undefined;
    return { label: "on average", field, tone: "info", overall };
  };
  return (
    <div class="charts">
      <Chart
        title="Events"
        bars
        points={points}
        series={[total("received", "events", "info"), total("denied", "denied", "bad")]}
      />
      <Chart
        title="Finished runs"
        points={points}
        series={[total("succeeded", "succeeded", "good"), total("failed", "failed", "bad")]}
      />
      <Chart
        title="Queue depth"
        points={points}
        series={[{ label: "waiting", field: "queued", tone: "warn", overall: runs.queued }]}
      />
      <Chart
        title="Time to decide an event"
        points={points}
        format={duration}
        series={[mean("eventMs", (point) => point.events)]}
      />
      <Chart
        title="Time until a run starts"
        points={points}
        format={duration}
        series={[mean("waitMs", (point) => point.succeeded + point.failed)]}
      />
    </div>
  );
}

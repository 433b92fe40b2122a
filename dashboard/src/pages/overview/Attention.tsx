import {
  CircleCheck,
  FileDiff,
  FileWarning,
  type LucideIcon,
  Play,
  Radar,
  ShieldCheck,
  Webhook,
  Zap,
} from "lucide-preact";
import { ALL, useGet } from "../../api/queries";
import { count, shortId } from "../../lib/format";
import { link } from "../../lib/route";
import { Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { ErrorNotice, type Tone } from "../../ui/States";
import { Time } from "../../ui/Values";
import { usePending } from "../approvals/pending";
import { useFiles, useHooks } from "../hooks/useHooks";

interface Concern {
  icon: LucideIcon;
  tone: Tone;
  title: string;
  detail?: string | null;
  href: string;
  at?: string | null;
}

const isRecent = (time?: string | null) => Date.now() - Date.parse(time ?? "") < 86_400_000;

function useConcerns() {
  const files = useFiles();
  const hooks = useHooks();
  const runs = useGet("/v1/runs", { query: { status: "failed", limit: 100 } }, { pace: "slow" });
  const endpoints = useGet("/v1/endpoints", ALL, { pace: "slow" });
  const approvals = usePending();
  const sources = useGet("/v1/sources", undefined, { pace: "slow" });
  const concerns: Concern[] = [];

  for (const approval of approvals.data?.items ?? []) {
    concerns.push({
      icon: ShieldCheck,
      tone: "warn",
      title: `${approval.requestedBy.replace(/run_\w+/, shortId)} asks for approval`,
      detail: approval.summary,
      at: approval.createdAt,
      href: link("approvals", approval.id),
    });
  }

  for (const { path, errors, state } of files.data?.items ?? []) {
    const href = link("hooks", "", { tab: "files" });
    if (errors.length)
      concerns.push({ icon: FileWarning, tone: "bad", title: `${path} is broken`, detail: errors[0]?.message, href });
    else if (state !== "trusted")
      concerns.push({
        icon: FileDiff,
        tone: "warn",
        title: `${path} waits to be trusted`,
        detail: `It is ${state} on disk`,
        href,
      });
  }
  const failures = Map.groupBy(runs.data?.items.filter((run) => isRecent(run.finishedAt)) ?? [], (run) => run.hook);
  for (const [hook, [latest, ...others]] of failures) {
    const title = `${hook} has ${runs.data?.next ? "at least " : ""}${count(others.length + 1, "failed run")}`;
    concerns.push({
      icon: Play,
      tone: "bad",
      title,
      detail: latest?.error,
      at: latest?.finishedAt,
      href: link("runs", latest?.id, { status: "failed", hook }),
    });
  }
  for (const { name, mode, enabled, health } of hooks.data?.items ?? []) {
    if (mode !== "sync" || !enabled || !health.failed) continue;
    concerns.push({
      icon: Zap,
      tone: "bad",
      title: `${name} failed to answer ${count(health.failed, "time")}`,
      detail: "In the last 24 hours",
      href: link("hooks", name),
    });
  }
  for (const { name, lastRefusal } of endpoints.data?.items ?? []) {
    if (!lastRefusal || !isRecent(lastRefusal.time)) continue;
    concerns.push({
      icon: Webhook,
      tone: "warn",
      title: `${name} refused a delivery`,
      detail: lastRefusal.reason,
      at: lastRefusal.time,
      href: link("endpoints", name),
    });
  }

  for (const { kind, problem, state } of sources.data?.items ?? []) {
    if (state === "trouble")
      concerns.push({
        icon: Radar,
        tone: "bad",
        title: `The ${kind} source may miss events`,
        detail: problem,
        href: link("sources"),
      });
  }

  const asked = [sources, approvals, files, hooks, runs, endpoints];
  return {
    concerns,
    complete: asked.every((query) => query.data),
    error: asked.find((query) => query.error && !query.data)?.error,
  };
}

/** What a person should look at now. When `quiet`, it shows only if there is something. */
export function Attention({ quiet }: { quiet: boolean }) {
  const { concerns, complete, error } = useConcerns();
  if (!concerns.length && !error && (quiet || !complete)) return null;
  return (
    <Section title="Needs attention">
      {error && <ErrorNotice error={error} />}
      <ul class="card lines attention">
        {concerns.map(({ icon: Icon, tone, title, detail, href, at }) => (
          <li key={title + href} class={tone}>
            <Icon />
            <span class="grow headline">
              <a class="row-link" href={href}>
                {title}
              </a>
              <span class="cut muted">{detail && <Sentence text={detail} />}</span>
            </span>
            <span class="aside">{at && <Time at={at} />}</span>
          </li>
        ))}
        {!concerns.length && complete && (
          <li class="good">
            <CircleCheck /> Nothing. No run failed and no delivery was refused in the last day, and every file is in
            force.
          </li>
        )}
      </ul>
    </Section>
  );
}

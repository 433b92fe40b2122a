import { Inbox, MoonStar } from "lucide-preact";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet, usePage } from "../../api/queries";
import { capital, clip, count } from "../../lib/format";
import { link } from "../../lib/route";
import { ActionButton, Switch } from "../../ui/Button";
import { Page, Section } from "../../ui/Layout";
import { Empty, Loaded, Notice } from "../../ui/States";
import { List, TwoLines } from "../../ui/Table";
import { SessionLink, Status, Tag, Time, toneOf } from "../../ui/Values";

export default function Upkeep() {
  const settings = useGet("/v1/memory/settings", undefined, { pace: "slow" });
  const overview = useGet("/v1/memory", undefined, { pace: "slow" }).data;
  return (
    <Page
      title="Upkeep"
      about="Memory that keeps itself: facts are drawn from sessions, and the useful ones are promoted."
    >
      <Loaded query={settings}>
        {(settings) => (
          <>
            {overview && !overview.chatModel && (
              <Notice tone="warn">
                Both need a chat model. Start the server with <code>HOOKWRIGHT_LLM_PROVIDER</code>, <code>_URL</code>,{" "}
                <code>_MODEL</code> and <code>_KEY</code>.
              </Notice>
            )}
            <div class="columns">
              <Section
                title="Extraction and its inbox"
                aside={<Setting settings={settings} name="extract" label="Extraction" />}
              >
                <p class="muted">
                  Extraction sends what is said in sessions to the chat model, and stages the facts that it finds.
                </p>
                <Candidates />
              </Section>
              <Section title="Dreaming" aside={<Setting settings={settings} name="dream" label="Dreaming" />}>
                <p class="muted">When every gate is open, a curator promotes the notes that keep being recalled.</p>
                <Gates />
              </Section>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Setting({
  settings,
  name,
  label,
}: {
  settings: Schema["MemorySettings"];
  name: "extract" | "dream";
  label: string;
}) {
  const on = Boolean(settings[name]);
  const hasModel = useGet("/v1/memory", undefined, { pace: "slow" }).data?.chatModel ?? settings.model;
  if (!useMe().isAdmin || !(on || hasModel)) return <Tag>{on ? "on" : "off"}</Tag>;
  return (
    <Switch
      label={label}
      on={on}
      change={(on) => api.PUT("/v1/memory/settings", { body: { ...settings, [name]: on } })}
    />
  );
}

function Candidates() {
  return (
    <List
      label="Inbox"
      query={usePage("/v1/memory/inbox", {}, { pace: "slow" })}
      id={(item) => `${item.stagedAt} ${item.session} ${item.note.text}`}
      empty={<Empty icon={Inbox} title="Nothing has been extracted yet" />}
      columns={[
        {
          title: "Fact",
          cell: (item) => (
            <span title={item.note.text}>
              <TwoLines first={item.note.name ?? "Unnamed"} second={clip(item.note.text, 300)} />
            </span>
          ),
        },
        { title: "Session", width: 9, from: "wide", cell: (item) => <SessionLink id={item.session} /> },
        {
          title: "Outcome",
          width: 5.5,
          cell: (item) => (item.decisionId ? <Outcome id={item.decisionId} /> : <Status is="waiting" />),
        },
        { title: "Staged", from: "medium", time: (item) => item.stagedAt },
      ]}
    />
  );
}

function Outcome({ id }: { id: string }) {
  const decision = useGet("/v1/memory/decisions/{id}", { path: { id } }, { pace: "still" }).data;
  if (!decision) return null;
  return (
    <a href={link("memory", "", { tab: "decisions", origin: "extractor", op: decision.op })} title={decision.reason}>
      <Status is={decision.op} />
    </a>
  );
}

async function dreamNow() {
  const { triggered, blockedBy, promotions } = await answer(api.POST("/v1/memory/dreaming"));
  return triggered
    ? `The curator promoted ${count(promotions.length, "note")}.`
    : `No dream: the ${blockedBy} gate is closed.`;
}

function Gates() {
  const { isAdmin } = useMe();
  return (
    <Loaded query={useGet("/v1/memory/dreaming", undefined, { pace: "slow" })}>
      {({ enabled, gates, lastDreamAt }) => (
        <div class="card padded stack">
          <ol class="steps" aria-label="Gates">
            {gates.map(({ name, open, detail }) => (
              <li key={name} class={toneOf(open ? "open" : "closed")}>
                <div class="row">
                  <strong>{capital(name)}</strong> <Status is={open ? "open" : "closed"} />
                </div>
                <p class="hint">{capital(detail)}</p>
              </li>
            ))}
          </ol>
          <div class="row spread">
            <span class="muted">
              {lastDreamAt ? (
                <a href={link("memory", "", { tab: "decisions", origin: "dreaming" })}>
                  Last dream <Time at={lastDreamAt} />
                </a>
              ) : (
                "It has not dreamt yet."
              )}
            </span>
            {isAdmin && <ActionButton label="Check now" icon={MoonStar} disabled={!enabled} action={dreamNow} />}
          </div>
        </div>
      )}
    </Loaded>
  );
}

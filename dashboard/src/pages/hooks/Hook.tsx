import { Play } from "lucide-preact";
import { answer, api, type Schema } from "../../api/client";
import { ALL, useGet } from "../../api/queries";
import { go, link } from "../../lib/route";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Diff } from "../../ui/Code";
import { Form, type Values } from "../../ui/Form";
import { Facts, Page, Section, TabbedViews } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Loaded } from "../../ui/States";
import { Tag, Time } from "../../ui/Values";
import { RunLines } from "../runs/RunLines";
import { NextTimes } from "../sources/NextTimes";
import { EventPicker, pickedEvent } from "./EventPicker";
import { HookEditor } from "./HookEditor";
import { Health, HookSwitch, useCanChange } from "./parts";

type Stored = Schema["StoredHook"];

export function Hook({ name }: { name: string }) {
  const query = useGet("/v1/hooks/{name}", { path: { name } });
  const hook = query.data;
  const title = (
    <>
      {name}
      {hook &&
        [hook.mode, hook.source, hook.workspace === "*" && "global"].map(
          (word) => word && <Tag key={word}>{word}</Tag>,
        )}
    </>
  );
  return (
    <Page
      title={title}
      about={hook?.description && <Sentence text={hook.description} />}
      back="Hooks"
      actions={hook && <Actions hook={hook} />}
    >
      <Loaded query={query}>
        {(hook) => (
          <TabbedViews
            views={{
              Definition: <HookEditor hook={hook} initial={hook.yaml} aside={<Standing hook={hook} />} />,
              Revisions: <Revisions name={name} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ hook }: { hook: Stored }) {
  return (
    <>
      <div class="card padded">
        <Facts
          facts={{
            "Last 24 hours": (
              <span class="row">
                <Health health={hook.health} />
              </span>
            ),
            Next: hook.nextTimes && <NextTimes times={hook.nextTimes} />,
            Order: `Number ${hook.order} of the workspace’s hooks`,
            File: hook.file && <code>{hook.file}</code>,
            Revision: (
              <>
                {hook.revision}, by {hook.updatedBy}, <Time at={hook.updatedAt} />
              </>
            ),
          }}
        />
      </div>
      {hook.mode === "async" && (
        <Section title="Latest runs" aside={<a href={link("runs", "", { hook: hook.name })}>See all</a>}>
          <RunLines filter={{ hook: hook.name }} limit={5} />
        </Section>
      )}
    </>
  );
}

function Actions({ hook }: { hook: Stored }) {
  const canChange = useCanChange(hook);
  const path = { name: hook.name };
  async function run(values: Values) {
    const picked = pickedEvent(values);
    const body = typeof picked === "string" ? { eventId: picked } : picked;
    const { id, runs } = await answer(api.POST("/v1/hooks/{name}/run", { params: { path }, body }));
    go(runs[0] ? link("runs", runs[0]) : link("events", id));
  }
  const remove = () =>
    api
      .DELETE("/v1/hooks/{name}", { params: { path, query: { workspace: hook.workspace } } })
      .then(() => go(link("hooks")));
  return (
    <>
      <span class="live">
        <HookSwitch hook={hook} /> {canChange && (hook.enabled ? "On" : "Off")}
      </span>
      {canChange && (
        <DialogButton label="Run by hand" title={`Run ${hook.name}`} icon={Play}>
          {(close) => (
            <Form submit="Run" action={run} close={close}>
              <p class="muted">
                Only this hook sees the event, whatever its filters and its switch say. Pick an earlier one to repeat or
                roll back its work.
              </p>
              <EventPicker hook={hook} />
            </Form>
          )}
        </DialogButton>
      )}
      {canChange && hook.source === "api" && (
        <DeleteButton name={hook.name} action={remove}>
          Its waiting runs are cancelled. To keep it for later, switch it off instead.
        </DeleteButton>
      )}
    </>
  );
}

function Revisions({ name }: { name: string }) {
  const revisions = useGet("/v1/hooks/{name}/revisions", { path: { name }, ...ALL }, { pace: "slow" });
  return (
    <Loaded query={revisions}>
      {({ items }) => (
        <div class="card padded">
          <ol class="steps" aria-label="Revisions">
            {items.map(({ revision, author, time, hook, diff }, index) => (
              <li key={revision} class={index ? undefined : "info"}>
                <div class="row">
                  <strong>Revision {revision}</strong>
                  <span class="muted">
                    {hook ? "by" : "deleted by"} {author}
                  </span>
                  <span class="aside">
                    <Time at={time} />
                  </span>
                </div>
                <Diff text={diff} />
              </li>
            ))}
          </ol>
        </div>
      )}
    </Loaded>
  );
}

import { useGet } from "../../api/queries";
import { link, NEW, route } from "../../lib/route";
import { Page } from "../../ui/Layout";
import { Loaded } from "../../ui/States";
import { Tag } from "../../ui/Values";
import { HookEditor } from "./HookEditor";
import { fromEvent, TEMPLATES } from "./templates";

export function NewHook() {
  const { event, template: name } = route.value.params;
  const template = TEMPLATES.find((one) => one.name === name);
  if (event || template) {
    return (
      <Page title="New hook" back="Hooks">
        {template ? <HookEditor key={name} initial={template.yaml} /> : <FromEvent id={event ?? ""} />}
      </Page>
    );
  }
  return (
    <Page
      title="New hook"
      about="Pick the nearest starting point. You can change everything before it is saved."
      back="Hooks"
    >
      <div class="tiles wide">
        {TEMPLATES.map(({ name, title, about, tags }) => (
          <a key={name} class="card padded stack tight" href={link("hooks", NEW, { template: name })}>
            <h2>{title}</h2>
            <p class="muted">{about}.</p>
            <div class="row">
              {tags.map((tag) => (
                <Tag>{tag}</Tag>
              ))}
            </div>
          </a>
        ))}
      </div>
    </Page>
  );
}

function FromEvent({ id }: { id: string }) {
  const event = useGet("/v1/events/{id}", { path: { id } }, { pace: "still" });
  return <Loaded query={event}>{(event) => <HookEditor key={id} initial={fromEvent(event)} />}</Loaded>;
}

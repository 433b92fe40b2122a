import { KeyRound, Send } from "lucide-preact";
import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { useGet } from "../../api/queries";
import { count } from "../../lib/format";
import { go, link } from "../../lib/route";
import { DeleteButton, DialogButton } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { Field, Form, type Values } from "../../ui/Form";
import { Facts, Page, Section } from "../../ui/Layout";
import { Sentence } from "../../ui/Sentence";
import { Empty, Loaded, Notice } from "../../ui/States";
import { Table } from "../../ui/Table";
import { Tag, Time } from "../../ui/Values";
import { ShownOnce } from "../access/ShownOnce";
import { EVENT_COLUMNS } from "../events/columns";
import { PROVIDERS, Setup } from "./Setup";

const LOOPBACK = /^https?:\/\/(127\.|localhost|\[::1\])/;

export function Endpoint({ name }: { name: string }) {
  const query = useGet("/v1/endpoints/{name}", { path: { name } });
  const { isAdmin } = useMe();
  const title = (
    <>
      {name} {query.data && <Tag>{PROVIDERS[query.data.provider]}</Tag>}
    </>
  );
  return (
    <Page title={title} back="Endpoints" actions={isAdmin && query.data && <Actions endpoint={query.data} />}>
      <Loaded query={query}>
        {(endpoint) => (
          <>
            {endpoint.lastRefusal && (
              <Notice tone="warn">
                It has refused {count(endpoint.refused, "delivery", "deliveries")}. The last was{" "}
                <Time at={endpoint.lastRefusal.time} />. <Sentence text={endpoint.lastRefusal.reason} />
              </Notice>
            )}
            <div class="columns">
              <Deliveries name={name} />
              <Section title="Set-up">
                <div class="card padded stack">
                  <Code text={endpoint.url} />
                  {LOOPBACK.test(endpoint.url) && (
                    <p class="hint">
                      Only this machine can reach that URL. For a sender elsewhere, start the server with{" "}
                      <code>--webhook-listen</code> and <code>--public-url</code>.
                    </p>
                  )}
                  <Setup endpoint={endpoint} />
                  <Facts
                    facts={{
                      "Second address": endpoint.path,
                      Methods: endpoint.methods?.join(", "),
                      "Only from": endpoint.allowFrom?.join(", "),
                    }}
                  />
                </div>
              </Section>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Deliveries({ name }: { name: string }) {
  const source = `webhook:${name}`;
  const events = useGet("/v1/events", { query: { source, limit: 15 } });
  return (
    <Section title="Recent deliveries" aside={<a href={link("events", "", { source })}>See all</a>}>
      <Loaded query={events}>
        {({ items }) =>
          items.length ? (
            <Table
              label="Recent deliveries"
              rows={items}
              id={(event) => event.id}
              href={(event) => link("events", event.id, { source })}
              columns={EVENT_COLUMNS}
            />
          ) : (
            <div class="card">
              <Empty title="Waiting for the first delivery">It shows here the moment that it arrives.</Empty>
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function Actions({ endpoint }: { endpoint: Schema["Endpoint"] }) {
  const params = { path: { name: endpoint.name } };
  const test = ({ branch }: Values) =>
    api.POST("/v1/endpoints/{name}/test", { params, body: { branch } }).then(() => "Sent a test delivery.");
  return (
    <>
      <DialogButton label="Send a test" icon={Send}>
        {(close) => (
          <Form submit="Send" action={test} close={close}>
            <Field
              label="Branch"
              name="branch"
              placeholder="main"
              hint="Sends a push to this branch, and the hooks that match it really run. Leave empty to send a ping."
            />
          </Form>
        )}
      </DialogButton>
      <DialogButton label="Change the secret" icon={KeyRound}>
        {(close) => <Rotate endpoint={endpoint} close={close} />}
      </DialogButton>
      <DeleteButton
        name={endpoint.name}
        action={() => api.DELETE("/v1/endpoints/{name}", { params }).then(() => go(link("endpoints")))}
      >
        Deliveries to its URL will be refused. Its events stay in the history.
      </DeleteButton>
    </>
  );
}

function Rotate({ endpoint, close }: { endpoint: Schema["Endpoint"]; close: () => void }) {
  const [made, setMade] = useState<string>();
  async function rotate({ secret }: Values) {
    const { name, provider, path, proof, methods, allowFrom } = endpoint;
    const body = { provider, path, proof, methods, allowFrom, secret, rotateSecret: !secret };
    const saved = await answer(api.PUT("/v1/endpoints/{name}", { params: { path: { name } }, body }));
    if (saved.secret) setMade(saved.secret);
    else close();
  }
  if (made) return <ShownOnce what="secret" value={made} close={close} />;
  return (
    <Form submit="Change" action={rotate}>
      <p>Deliveries are refused until the sender has the new secret.</p>
      <Field label="New secret" name="secret" type="password" hint="Leave empty to have one generated." />
    </Form>
  );
}

import { Plus, Webhook } from "lucide-preact";
import { useState } from "preact/hooks";
import { answer, api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { number } from "../../lib/format";
import { go, link } from "../../lib/route";
import { DialogButton } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";
import { ShownOnce } from "../access/ShownOnce";
import { Endpoint } from "./Endpoint";
import { PROVIDERS } from "./Setup";

export default function Endpoints({ item }: PageProps) {
  return item ? <Endpoint key={item} name={item} /> : <EndpointList />;
}

function EndpointList() {
  const create = useMe().isAdmin && (
    <DialogButton label="New endpoint" icon={Plus} kind="primary">
      {() => <NewEndpoint />}
    </DialogButton>
  );
  return (
    <Page
      title="Endpoints"
      about="The addresses that git hosts and other senders deliver webhooks to."
      actions={create}
    >
      <List
        label="Endpoints"
        query={usePage("/v1/endpoints")}
        id={(endpoint) => endpoint.name}
        href={(endpoint) => link("endpoints", endpoint.name)}
        empty={
          <Empty icon={Webhook} title="No endpoints yet">
            Add one for each repository or sender. You get a URL and a secret to paste into its webhook settings.
          </Empty>
        }
        columns={[
          { title: "Name", width: 12, cell: (endpoint) => endpoint.name },
          { title: "Sender", width: 10.5, from: "medium", cell: (endpoint) => PROVIDERS[endpoint.provider] },
          { title: "URL", from: "wide", cell: (endpoint) => <code class="muted">{endpoint.url}</code> },
          {
            title: "Refused",
            width: 5,
            cell: ({ refused }) => refused > 0 && <span class="badge warn">{number(refused)}</span>,
          },
          { title: "Last delivery", time: (endpoint) => endpoint.lastDeliveryAt },
        ]}
      />
    </Page>
  );
}

function NewEndpoint() {
  const [made, setMade] = useState<Schema["Endpoint"]>();
  async function create({ name, provider, secret }: Values) {
    const endpoint = await answer(
      api.POST("/v1/endpoints", { body: { name, provider: provider as Schema["Provider"], secret } }),
    );
    if (endpoint.secret) setMade(endpoint);
    else go(link("endpoints", endpoint.name));
  }
  if (made?.secret)
    return <ShownOnce what="secret" value={made.secret} close={() => go(link("endpoints", made.name))} />;
  return (
    <Form submit="Create" action={create}>
      <Field label="Name" name="name" placeholder="app" hint="It becomes the end of the URL." required />
      <Field label="Sender" name="provider" choices={PROVIDERS} />
      <Field label="Secret" name="secret" type="password" hint="Leave empty to have one generated." />
    </Form>
  );
}

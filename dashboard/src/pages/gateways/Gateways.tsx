import { Megaphone, Pencil, Plus, Send } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, type Schema } from "../../api/client";
import { useMe } from "../../api/me";
import { usePage } from "../../api/queries";
import { ActionButton, DeleteButton, DialogButton } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Page } from "../../ui/Layout";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";

type Gateway = Schema["Gateway"];

interface Setting {
  name: "url" | "token" | "chatId" | "secret";
  label: string;
  hint: string;
  required?: boolean;
}

const url = (label: string, hint: string): Setting => ({ name: "url", label, hint, required: true });

const SERVICES: Record<Gateway["type"], { title: string; settings: Setting[] }> = {
  slack: { title: "Slack", settings: [url("Webhook URL", "From a Slack app’s Incoming Webhooks page.")] },
  discord: { title: "Discord", settings: [url("Webhook URL", "From the channel’s settings, under Integrations.")] },
  telegram: {
    title: "Telegram",
    settings: [
      { name: "token", label: "Bot token", hint: "From @BotFather.", required: true },
      { name: "chatId", label: "Chat", hint: "A chat’s id, or a channel’s @name.", required: true },
    ],
  },
  ntfy: {
    title: "ntfy",
    settings: [
      url("Topic URL", "The server’s address, then the topic."),
      { name: "token", label: "Access token", hint: "Only for a protected topic." },
    ],
  },
  webhook: {
    title: "Any webhook",
    settings: [
      url("URL", "It is sent {text, event} as JSON."),
      { name: "token", label: "Bearer token", hint: "Optional." },
      { name: "secret", label: "Signing secret", hint: "Optional. Signs each request as Standard Webhooks do." },
    ],
  },
};

export default function Gateways() {
  const { isAdmin } = useMe();
  const create = isAdmin && (
    <DialogButton label="New gateway" icon={Plus} kind="primary">
      {(close) => <GatewayForm close={close} />}
    </DialogButton>
  );
  return (
    <Page title="Gateways" about="The chats that hooks can send messages to." actions={create}>
      <List
        label="Gateways"
        query={usePage("/v1/gateways")}
        id={(gateway) => gateway.name}
        empty={
          <Empty icon={Megaphone} title="No gateways yet">
            Add Slack, Discord, Telegram, ntfy or any webhook. A hook then sends to it with <code>sendToGateway</code>.
          </Empty>
        }
        columns={[
          { title: "Name", cell: (gateway) => <strong>{gateway.name}</strong> },
          { title: "Service", width: 8, from: "medium", cell: (gateway) => SERVICES[gateway.type].title },
          {
            title: "Sends to",
            from: "wide",
            cell: (gateway) => <code class="muted">{[gateway.host, gateway.chatId].filter(Boolean).join(" ")}</code>,
          },
          { title: "Changed", from: "medium", time: (gateway) => gateway.updatedAt },
          { title: "Actions", width: 10, controls: true, cell: (gateway) => isAdmin && <Controls gateway={gateway} /> },
        ]}
      />
    </Page>
  );
}

function Controls({ gateway }: { gateway: Gateway }) {
  const { name } = gateway;
  const params = { path: { name } };
  const test = () =>
    api.POST("/v1/gateways/{name}/test", { params, body: {} }).then(() => `${name} took the test message.`);
  return (
    <>
      <ActionButton label="Test" icon={Send} kind="quiet" action={test} />
      <DialogButton label={`Edit ${name}`} icon={Pencil} kind="icon">
        {(close) => <GatewayForm known={gateway} close={close} />}
      </DialogButton>
      <DeleteButton small name={name} action={() => api.DELETE("/v1/gateways/{name}", { params })}>
        Hooks that send to it will fail.
      </DeleteButton>
    </>
  );
}

function GatewayForm({ known, close }: { known?: Gateway; close: () => void }) {
  const [type, setType] = useState(known?.type ?? "slack");
  const choices = Object.fromEntries(Object.entries(SERVICES).map(([value, { title }]) => [value, title]));
  const save = (values: Values) =>
    known
      ? api.PUT("/v1/gateways/{name}", { params: { path: { name: known.name } }, body: values })
      : api.POST("/v1/gateways", { body: values });
  return (
    <Form submit="Save" action={save} close={close}>
      {known ? (
        <p class="muted">Stored values are not shown. A field that you leave empty stays as it is.</p>
      ) : (
        <>
          <Field
            label="Name"
            name="name"
            placeholder="team-chat"
            hint="A hook that names no gateway uses the one called default."
            required
          />
          <Field
            label="Service"
            name="type"
            choices={choices}
            initial={type}
            onChange={(value) => setType(value as Gateway["type"])}
          />
        </>
      )}
      {SERVICES[type].settings.map((setting) => (
        <Field
          key={`${type}/${setting.name}`}
          {...setting}
          type={setting.name === "chatId" ? "text" : "password"}
          required={setting.required && !known}
        />
      ))}
    </Form>
  );
}

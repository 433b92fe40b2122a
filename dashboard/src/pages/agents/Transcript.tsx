import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Schema } from "../../api/client";
import { capital, clip } from "../../lib/format";
import { Changes } from "../../ui/Changes";
import { Code } from "../../ui/Code";
import { Sentence } from "../../ui/Sentence";
import { Status, Tag, Time } from "../../ui/Values";

type Entry = Schema["ThreadEntry"];
type Message = Schema["ChatMessage"];

const LONGEST_SAID = 4000;

/** Oldest first. */
export function Transcript({ agent, entries }: { agent: string; entries: Entry[] }) {
  const calls = entries.flatMap(({ message }) => message?.tool_calls ?? []);
  const tools = new Map(calls.map(({ id, function: { name } }) => [id, name]));
  return (
    <div class="card padded">
      {entries.length === 0 && <p class="muted">Nothing has been said yet.</p>}
      <ol class="steps transcript" aria-label="Transcript">
        {entries.map(({ kind, message, change, time }) => {
          const key = [time, kind, change?.processor, message?.role, message?.tool_call_id].join();
          if (change) return <Change key={key} change={change} />;
          if (!message) return null;
          if (kind === "context") return <Context key={key} text={message.content ?? ""} />;
          if (message.role === "tool")
            return <Result key={key} tool={tools.get(message.tool_call_id ?? undefined)} message={message} />;
          return (
            <Said
              key={key}
              who={message.role === "assistant" ? agent : capital(message.role)}
              message={message}
              at={time}
            />
          );
        })}
      </ol>
    </div>
  );
}

function Said({
  who,
  message: { role, content, tool_calls: toolCalls },
  at,
}: {
  who: string;
  message: Message;
  at: string;
}) {
  return (
    <li class={role === "assistant" ? "good" : "info"}>
      <div class="row">
        <strong>{who}</strong>
        <span class="aside">
          <Time at={at} />
        </span>
      </div>
      {content && (content.length > LONGEST_SAID ? <Code text={content} /> : <p class="prose said">{content}</p>)}
      {toolCalls?.map(({ id, function: call }) => (
        <Fold key={id} title={`Calls ${call.name}`} gist={<code>{clip(call.arguments ?? "", 200)}</code>}>
          {() => <Code json text={call.arguments ?? ""} />}
        </Fold>
      ))}
    </li>
  );
}

function Result({
  tool = "The tool",
  message: { content = "", is_error: isError },
}: {
  tool?: string;
  message: Message;
}) {
  return (
    <li class={isError ? "bad" : "minor"}>
      <Fold title={`${tool} ${isError ? "failed" : "answered"}`} gist={clip(content, 200)}>
        {() => <Code text={content} />}
      </Fold>
    </li>
  );
}

function Context({ text }: { text: string }) {
  return (
    <li class="minor">
      <Fold title="Hooks added context" gist={clip(text, 200)}>
        {() => <Code text={text} />}
      </Fold>
    </li>
  );
}

/** Messages as lines of text, so that they can be compared. */
const spell = (messages: Message[]) =>
  messages
    .flatMap(({ role, content, tool_calls: toolCalls = [] }) => [
      `[${role}]`,
      content || [],
      toolCalls.map(({ function: call }) => `${call.name}(${call.arguments})`),
    ])
    .flat()
    .join("\n");

function Change({ change }: { change: Schema["ProcessorChange"] }) {
  const { processor, slot, summary, added, removed, shouldExit, error } = change;
  const outcome = error ? <Status is="failed" /> : shouldExit && <span class="badge warn">ended the run</span>;
  return (
    <li class={error ? "bad" : shouldExit ? "warn" : "minor"}>
      <Fold title={processor} gist={[outcome, " ", error ?? summary]}>
        {() => (
          <>
            <p class="hint">
              <Tag>{slot}</Tag> <Sentence text={error ?? summary} />
            </p>
            {added.length + removed.length > 0 && <Changes before={spell(removed)} after={spell(added)} />}
          </>
        )}
      </Fold>
    </li>
  );
}

interface FoldProps {
  title: string;
  gist: ComponentChildren;
  /** Called only once it is open, since a long transcript holds hundreds of these. */
  children: () => ComponentChildren;
}

function Fold({ title, gist, children }: FoldProps) {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span>{title}</span> {gist}
      </summary>
      {open && <div class="stack tight">{children()}</div>}
    </details>
  );
}

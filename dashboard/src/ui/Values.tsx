// Small pieces that show one value.

import type { ComponentChildren } from "preact";
import { between, duration, relative, shortId } from "../lib/format";
import { reveal } from "../lib/invisible";
import { now, timeStyle } from "../lib/preferences";
import { link } from "../lib/route";
import { CopyButton } from "./Button";
import type { Tone } from "./States";

const WORDS: Record<Exclude<Tone, "plain">, string[]> = {
  good: ["allow", "succeeded", "accepted", "approved", "add", "new", "active", "open", "promoted"],
  bad: ["deny", "denied", "failed", "refused", "rejected", "reject", "delete", "removed", "broken", "trouble"],
  warn: ["ask", "queued", "pending", "changed", "closed", "waiting", "blocked"],
  info: ["running", "patched", "update"],
};

export const toneOf = (word: string) =>
  (Object.entries(WORDS).find(([, words]) => words.includes(word))?.[0] ?? "plain") as Tone;

/** A state, in the colour that its word has everywhere. */
export function Status({ is }: { is: string }) {
  return <span class={`badge ${toneOf(is)}`}>{is}</span>;
}

export function Tag({ children }: { children: ComponentChildren }) {
  return <span class="tag">{children}</span>;
}

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});

export function Time({ at }: { at: string }) {
  const date = new Date(at);
  const utc = `${date.toISOString().slice(5, 19).replace("T", " ")}Z`;
  const style = timeStyle.value;
  return (
    <time dateTime={at} title={`${date.toLocaleString()}\n${at}`}>
      {style === "relative"
        ? relative(date.getTime(), Math.max(now.value, Date.now()))
        : style === "utc"
          ? utc
          : LOCAL.format(date)}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: string; to?: string | null }) {
  return (
    <>{duration(to ? between(from, to) : Math.max(0, Math.floor((now.value - Date.parse(from)) / 1000) * 1000))}</>
  );
}

export function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <span class="copyable">
      <code>{text}</code>
      <CopyButton label={`Copy ${label}`} text={text} />
    </span>
  );
}

/** A link to the event or run with this id. */
export function IdLink({ id }: { id: string }) {
  return (
    <a class="mono" href={link(id.startsWith("run_") ? "runs" : "events", id)}>
      {shortId(id)}
    </a>
  );
}

/** A block or an agent that is called directly runs under a name such as `block:greet`. */
export function HookLink({ name }: { name: string }) {
  const [, kind = "hook", item = name] = /^(block|agent):(.+)$/.exec(name) ?? [];
  return <a href={link(`${kind}s`, item)}>{name}</a>;
}

export const SessionLink = ({ id }: { id: string }) => <a href={link("sessions", id)}>{reveal(id)}</a>;

/** The address of the transcript of one of our own agents. A thread's id is also its session's. */
export const threadLink = (id: string) => link("agents", "", { thread: id });

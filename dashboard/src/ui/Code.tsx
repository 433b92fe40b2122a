// Text from outside: always shown as text, and cut where it would make the page slow.

import { useMemo } from "preact/hooks";
import { clip, number, pretty } from "../lib/format";
import { reveal } from "../lib/invisible";
import { CopyButton } from "./Button";

const MOST_CHARACTERS = 60_000;
const MOST_DIFF_LINES = 3000;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*"(?::)?|-?\d[\d.e+-]*|true|false|null)/;

function colour(json: string) {
  return json.split(JSON_TOKEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const kind = part.endsWith(":") ? "key" : part.startsWith('"') ? "string" : "literal";
    return (
      <span key={index} class={`code-${kind}`}>
        {part}
      </span>
    );
  });
}

export function Code({ text, json }: { text: string; json?: boolean }) {
  const shown = useMemo(() => (json ? colour : String)(reveal(clip(text, MOST_CHARACTERS))), [text, json]);
  return (
    <div class="code">
      <pre tabIndex={0}>{shown}</pre>
      <CopyButton text={text} />
      {text.length > MOST_CHARACTERS && (
        <p class="hint">This is the start of {number(text.length)} characters. Copy takes them all.</p>
      )}
    </div>
  );
}

export function Json({ value }: { value: unknown }) {
  return <Code json text={useMemo(() => pretty(value), [value])} />;
}

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** A unified diff, with no position when it starts at the top. Its lines are never shortened, since people approve what they read here. */
export function Diff({ text }: { text: string }) {
  const lines = text
    .slice(Math.max(text.search(/^@@/m), 0))
    .replace(/^@@ -[01]\b.*\n/, "")
    .trimEnd()
    .split("\n");
  if (!text.trim()) return <p class="muted">No difference.</p>;
  return (
    <div class="code diff">
      <pre tabIndex={0}>
        {lines.slice(0, MOST_DIFF_LINES).map((line, index) => (
          <span key={index} class={LINE_KINDS[line.charAt(0)]}>
            {`${reveal(line)}\n`}
          </span>
        ))}
      </pre>
      <CopyButton text={text} />
      {lines.length > MOST_DIFF_LINES && (
        <p class="hint">{number(lines.length - MOST_DIFF_LINES)} more lines are not shown. Copy takes them all.</p>
      )}
    </div>
  );
}

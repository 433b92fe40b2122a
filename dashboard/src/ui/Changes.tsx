import { createPatch } from "diff";
import { useMemo } from "preact/hooks";
import { clip } from "../lib/format";
import { Diff } from "./Code";

const ended = (text: string) => text && `${text.trimEnd()}\n`;

/** The difference between two texts, worked out here. */
export function Changes({ before, after }: { before: string; after: string }) {
  const text = useMemo(() => {
    if (before === after) return "";
    const patch = createPatch("", ended(before), ended(after), "", "", {
      context: 2,
      timeout: 300,
    });
    return patch?.replace(/^.{2000,}$/gm, (line) => clip(line, 2000));
  }, [before, after]);
  return text === undefined ? <p class="muted">The change is too large to show.</p> : <Diff text={text} />;
}

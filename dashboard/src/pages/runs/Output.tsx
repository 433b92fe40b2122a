import Anser from "anser";
import { Download } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { answer, api, problemOf } from "../../api/client";
import { readText, sleep } from "../../api/live";
import { count } from "../../lib/format";
import { ActionButton, Button } from "../../ui/Button";
import { Section } from "../../ui/Layout";
import { ErrorNotice } from "../../ui/States";
import { type Line, Log } from "./log";

const LINES_AT_ONCE = 1000;
const REDRAW_MS = 100;

/** Follows an attempt's output to its end, and starts over when the connection breaks. */
function useOutput(id: string, attempt: number) {
  const [state, setState] = useState<{ lines: Line[]; done?: boolean; error?: Error }>({ lines: [] });
  useEffect(() => {
    const stop = new AbortController();
    async function read() {
      const params = { path: { id }, query: { attempt, follow: true } };
      const stream = await answer(api.GET("/v1/runs/{id}/output", { params, parseAs: "stream", signal: stop.signal }));
      const log = new Log();
      const reader = stream && readText(stream);
      let redraw: number | undefined;
      for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
        log.append(chunk.value);
        redraw ??= setTimeout(() => {
          redraw = undefined;
          setState({ lines: log.lines() });
        }, REDRAW_MS);
      }
      clearTimeout(redraw);
      setState({ lines: log.lines(), done: true });
    }
    async function keepReading() {
      while (!stop.signal.aborted) {
        try {
          return await read();
        } catch (error) {
          if (problemOf(error)) return setState({ lines: [], error: error as Error });
          await sleep(2000);
        }
      }
    }
    keepReading();
    return () => stop.abort();
  }, [id, attempt]);
  return state;
}

async function download(id: string, attempt: number) {
  const blob = await answer(
    api.GET("/v1/runs/{id}/output", { params: { path: { id }, query: { attempt } }, parseAs: "blob" }),
  );
  const href = URL.createObjectURL(blob ?? new Blob());
  Object.assign(document.createElement("a"), { href, download: `${id}-${attempt}.log` }).click();
  URL.revokeObjectURL(href);
}

export function Output({ id, attempt }: { id: string; attempt: number }) {
  const { lines, done, error } = useOutput(id, attempt);
  const [search, setSearch] = useState("");
  const [most, setMost] = useState(LINES_AT_ONCE);
  // Set while the reader has scrolled up: the view then neither moves nor grows.
  const [held, setHeld] = useState<Line[]>();
  const box = useRef<HTMLDivElement>(null);

  const pattern = useMemo(
    () => (search ? new RegExp(`(${search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "i") : undefined),
    [search],
  );
  const source = held ?? lines;
  const found = useMemo(
    () => (pattern ? source.filter(({ plain }) => pattern.test(plain)) : source),
    [source, pattern],
  );
  useLayoutEffect(() => {
    if (!held && found.length) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [found, held]);

  const tools = (
    <>
      {pattern && (
        <span class="hint" role="status">
          {count(found.length, "line")}
        </span>
      )}
      {held && held !== lines && <Button label="Show new output" onClick={() => setHeld(undefined)} />}
      <input
        type="search"
        aria-label="Search the output"
        placeholder="Search the output"
        onInput={(event) => {
          setSearch(event.currentTarget.value);
          setHeld(undefined);
        }}
      />
      <ActionButton label="Download the output" icon={Download} kind="icon" action={() => download(id, attempt)} />
    </>
  );
  return (
    <Section title={`Output of attempt ${attempt}`} aside={tools}>
      {error && <ErrorNotice error={error} />}
      <div
        ref={box}
        class="output"
        role="log"
        aria-live="off"
        aria-label="Output"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setHeld(scrollHeight - scrollTop - clientHeight > 24 ? source : undefined)
        }
      >
        {found.length > most && (
          <Button
            label={`Show earlier lines (${count(found.length - most, "more", "more")})`}
            kind="quiet"
            onClick={() => setMost(most * 2)}
          />
        )}
        {found.slice(-most).map((line) => (
          <OutputLine key={line.number} line={line} pattern={pattern} />
        ))}
        {!found.length && (
          <p>{lines.length ? "No line matches." : done || error ? "This attempt wrote nothing." : "Nothing yet…"}</p>
        )}
      </div>
    </Section>
  );
}

function OutputLine({ line, pattern }: { line: Line; pattern?: RegExp }) {
  return useMemo(
    () => (
      <div class="output-line" data-number={line.number}>
        {Anser.ansiToJson(line.raw, { use_classes: true, remove_empty: true }).map(
          ({ content, fg, fg_truecolor, decorations }, index) => (
            <span
              key={index}
              class={[fg?.replace("bright-", ""), ...decorations.map((name) => `ansi-${name}`)].join(" ")}
              style={{ color: fg_truecolor && `rgb(${fg_truecolor})` }}
            >
              {pattern
                ? content.split(pattern).map((part, at) => (at % 2 ? <mark key={at}>{part}</mark> : part))
                : content}
            </span>
          ),
        )}
      </div>
    ),
    [line, pattern],
  );
}

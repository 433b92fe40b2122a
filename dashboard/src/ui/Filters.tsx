import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { filter, param } from "../lib/route";

interface TextProps {
  label: string;
  /** The URL parameter that it sets. */
  name: string;
  suggestions?: string[];
  /** Applies at a pause in typing too, not only on Enter. For searches, where a part of a word means something. */
  eager?: boolean;
}

export function TextFilter({ label, name, suggestions, eager }: TextProps) {
  const id = useId();
  const applied = param(name) ?? "";
  const [typed, setTyped] = useState(applied);
  const timer = useRef<number>(undefined);
  useEffect(() => setTyped((typed) => (typed.trim() === applied ? typed : applied)), [applied]);
  // An ordinary effect is cleaned up after the next paint, when the timer could filter another page.
  useLayoutEffect(() => () => clearTimeout(timer.current), []);

  function apply(text: string) {
    clearTimeout(timer.current);
    if (text.trim() !== (param(name) ?? "")) filter({ [name]: text.trim() });
  }

  return (
    <>
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        list={suggestions && id}
        spellcheck={false}
        value={typed}
        onChange={(event) => apply(event.currentTarget.value)}
        onInput={({ currentTarget: { value } }) => {
          setTyped(value);
          clearTimeout(timer.current);
          if (eager || !value || suggestions?.includes(value)) timer.current = setTimeout(() => apply(value), 250);
        }}
      />
      {suggestions && <Suggestions id={id} values={suggestions} />}
    </>
  );
}

export function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

export function ChoiceFilter({ label, name, choices }: { label: string; name: string; choices: string[] }) {
  return (
    <select
      aria-label={label}
      value={param(name) ?? ""}
      onChange={(event) => filter({ [name]: event.currentTarget.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {choices.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

interface SegmentsProps<T extends string> {
  label: string;
  value: T;
  choices: Record<T, string>;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, value, choices, onChange }: SegmentsProps<T>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {(Object.keys(choices) as T[]).map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {choices[choice]}
        </button>
      ))}
    </fieldset>
  );
}

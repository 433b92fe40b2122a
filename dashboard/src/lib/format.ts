import { parseExact } from "./json";

export const number = (value: number) => value.toLocaleString("en");

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

export const count = (value: number, one: string, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const clip = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);

export const pretty = (value: unknown) => JSON.stringify(value, null, 2) ?? "";

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Ids start with their time, so the end tells them apart. */
export const shortId = (id: string) => id.replace(/^([a-z]+_)[0-9a-f]{24}([0-9a-f]{8})$/, "$1…$2");

export function duration(ms: number) {
  if (ms < 10) return `${Number(Math.max(ms, 0).toFixed(ms < 1 ? 2 : 1))} ms`;
  if (ms < 1000) return `${Math.floor(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const between = (from: string, to: string) => Date.parse(to) - Date.parse(from);

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

export function relative(time: number, now: number) {
  const seconds = Math.abs(now - time) / 1000;
  if (seconds < 2) return "now";
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS[3];
  const amount = `${Math.floor(seconds / size)} ${unit}`;
  return time < now ? `${amount} ago` : `in ${amount}`;
}

/** The value at a path in data whose shape the sender chose. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}

export function textAt(value: unknown, ...path: string[]) {
  const found = dig(value, ...path);
  return ["string", "number", "bigint"].includes(typeof found) ? String(found) : undefined;
}

/** Parses what a person typed, with an error that names the field. */
export function parseJson(label: string, text: string) {
  try {
    return parseExact(text);
  } catch (error) {
    throw new Error(`${label} is not valid JSON: ${(error as Error).message}`);
  }
}

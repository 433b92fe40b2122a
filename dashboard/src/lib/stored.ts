import { effect, signal } from "@preact/signals";

/** A setting that this browser remembers, and shares between its tabs. */
export function stored<T extends string>(name: string, fallback: T) {
  const key = `hookwright.${name}`;
  const read = () => (localStorage.getItem(key) as T | null) ?? fallback;
  const value = signal(read());
  effect(() => (value.value === fallback ? localStorage.removeItem(key) : localStorage.setItem(key, value.value)));
  addEventListener("storage", () => {
    value.value = read();
  });
  return value;
}

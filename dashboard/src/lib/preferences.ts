import { computed, effect, signal } from "@preact/signals";
import { stored } from "./stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");
export const timeStyle = stored<"relative" | "local" | "utc">("times", "relative");

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => {
  systemIsDark.value = system.matches;
});

export const isDark = computed(() => (theme.value === "system" ? systemIsDark.value : theme.value === "dark"));
effect(() => {
  document.documentElement.style.colorScheme = isDark.value ? "dark" : "light";
});

/** The time, for what counts up or down on the screen. */
export const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 1000);

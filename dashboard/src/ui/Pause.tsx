import { Pause, Play } from "lucide-preact";
import { connected } from "../api/live";
import { go, here, param } from "../lib/route";
import { Button } from "./Button";

export const isPaused = () => Boolean(param("paused"));

/** Holds a live list still. */
export function PauseButton() {
  const paused = isPaused();
  return (
    <>
      <span class="live">
        <span class={!connected.value ? "dot bad" : paused ? "dot warn" : "dot good"} />
        {!connected.value ? "Offline" : paused ? "Paused" : "Live"}
      </span>
      <Button
        label={paused ? "Resume" : "Pause"}
        icon={paused ? Play : Pause}
        onClick={() => go(here({ paused: paused ? null : "1" }))}
      />
    </>
  );
}

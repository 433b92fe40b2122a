// The event stream is used as a doorbell: open it, fetch what is on the screen, wait for the first message, hang up.
// Nothing falls between two rounds, and a busy server costs the page no more than a quiet one.

import { signal } from "@preact/signals";
import { answer, api, problemOf } from "./client";
import { queries } from "./queries";

const SHORTEST_ROUND_MS = 1000;
/** Changes to files, tokens and the like ring no bell. */
const LONGEST_ROUND_MS = 5000;

export const connected = signal(true);

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export const readText = (stream: ReadableStream<BufferSource>) =>
  stream.pipeThrough(new TextDecoderStream()).getReader();

async function firstMessage(stream: ReadableStream<BufferSource>) {
  const reader = readText(stream);
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    if (read.value.includes("data:")) return;
  }
}

async function round(stop: AbortSignal) {
  const hangUp = new AbortController();
  try {
    const signal = AbortSignal.any([stop, hangUp.signal]);
    const stream = await answer(api.GET("/v1/stream", { parseAs: "stream", signal }));
    connected.value = true;
    await queries.refetchQueries({ type: "active", stale: true }, { cancelRefetch: false });
    // A stream that breaks only ends the round. The next one finds out whether the server is gone.
    await Promise.race([stream && firstMessage(stream).catch(() => {}), sleep(LONGEST_ROUND_MS)]);
  } catch (error) {
    if (!stop.aborted) connected.value = (problemOf(error)?.status ?? 500) < 500;
  } finally {
    hangUp.abort();
  }
}

/** Keeps the screen current until stopped. A hidden tab holds no connection. */
export async function follow(stop: AbortSignal) {
  while (!stop.aborted) {
    await Promise.all([document.hidden || round(stop), sleep(SHORTEST_ROUND_MS)]);
  }
}

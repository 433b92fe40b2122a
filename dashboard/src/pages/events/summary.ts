import type { Schema } from "../../api/client";
import { clip, textAt } from "../../lib/format";
import { reveal } from "../../lib/invisible";

/** One line that says what an event was about. */
export function summarise({ type, data }: Pick<Schema["StoredEvent"], "type" | "data">) {
  const at = (...path: string[]) => textAt(data, ...path);
  const firstPath = at("paths", "0");
  const parts = type.startsWith("git.")
    ? [at("repository"), at("branch") ?? at("tag"), at("sha")?.slice(0, 7), at("action") ?? at("message")]
    : type.startsWith("run.")
      ? [at("hook"), at("error")]
      : [
          at("tool_id") ?? at("role"),
          at("tool_input", "command") ?? firstPath ?? at("path") ?? at("message") ?? at("text"),
        ];
  const fields = Object.keys(data)
    .filter((key) => key !== "session_id" && at(key))
    .slice(0, 4);
  const known = parts.filter((part) => part !== undefined);
  return (known.length ? known : fields.map((key) => `${key}: ${at(key)}`))
    .map((part) => reveal(clip(part, 200)))
    .join(" · ");
}

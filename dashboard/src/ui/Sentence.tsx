import { capital } from "../lib/format";
import { reveal } from "../lib/invisible";

/** A message of the server's, which starts in lower case and puts names between backticks. */
export function Sentence({ text }: { text: string }) {
  const parts = reveal(/^[a-z]+ /.test(text) ? capital(text) : text).split(/`([^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

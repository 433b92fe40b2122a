import { relative } from "../../lib/format";
import { now } from "../../lib/preferences";

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/** When a schedule next comes due, in the reader's time zone. */
export function NextTimes({ times }: { times: string[] }) {
  return (
    <ul>
      {times.slice(0, 3).map((time, index) => (
        <li key={time}>
          <time dateTime={time}>{LOCAL.format(new Date(time))}</time>{" "}
          {index === 0 && <span class="muted">{relative(Date.parse(time), now.value)}</span>}
        </li>
      ))}
    </ul>
  );
}

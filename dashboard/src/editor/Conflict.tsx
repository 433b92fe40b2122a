import { Button } from "../ui/Button";
import { Changes } from "../ui/Changes";
import { Notice } from "../ui/States";

interface Props {
  /** Such as "Someone saved this agent". */
  happened: string;
  before: string;
  after: string;
  keep: () => void;
}

/** What someone else saved under an edit. */
export function Conflict({ happened, before, after, keep }: Props) {
  return (
    <section class="stack tight" aria-label="Conflict">
      <Notice tone="warn" action={<Button label="Keep my version" onClick={keep} />}>
        {happened} while you were editing. Work their change, shown below, into yours and keep your version, or discard
        yours.
      </Notice>
      <Changes before={before} after={after} />
    </section>
  );
}

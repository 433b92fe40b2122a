import { useState } from "preact/hooks";
import { useAction } from "../ui/action";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/States";

interface Props {
  /** The button's label while the item does not exist yet. */
  create: string | false;
  edited: boolean;
  /** The draft cannot be saved as it is. */
  blocked?: boolean;
  drop: () => void;
  save: () => Promise<unknown>;
}

/** Saves a draft, or shows why the server refused it. The draft is dropped only once it is saved. */
export function SaveBar({ create, edited, blocked, drop, save }: Props) {
  const [error, setError] = useState<Error>();
  const { busy, run } = useAction(setError);
  async function saveAndDrop() {
    setError(undefined);
    const said = await save();
    drop();
    return said;
  }
  return (
    <>
      {error && (edited || create) && <ErrorNotice error={error} />}
      <div class="row end">
        {edited && <Button label="Discard changes" onClick={drop} />}
        <Button
          label={create || "Save"}
          kind="primary"
          busy={busy}
          disabled={blocked || (!edited && !create)}
          onClick={() => run(saveAndDrop)}
        />
      </div>
    </>
  );
}

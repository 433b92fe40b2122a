import { Button } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { Notice } from "../../ui/States";

export function ShownOnce({ what, value, close }: { what: string; value: string; close: () => void }) {
  return (
    <>
      <Notice tone="warn">Copy the {what} now. It is not shown again.</Notice>
      <Code text={value} />
      <div class="row end">
        <Button label="Done" kind="primary" onClick={close} />
      </div>
    </>
  );
}

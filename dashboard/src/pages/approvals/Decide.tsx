import { Check, X } from "lucide-preact";
import { api } from "../../api/client";
import { useMe } from "../../api/me";
import { ActionButton, DialogButton } from "../../ui/Button";
import { Field, Form } from "../../ui/Form";

/** Approves or rejects a pending approval. */
export function Decide({ id }: { id: string }) {
  const params = { path: { id } };
  if (!useMe().isAdmin) return null;
  return (
    <div class="row">
      <ActionButton
        label="Approve"
        icon={Check}
        kind="primary"
        action={() => api.POST("/v1/approvals/{id}/approve", { params, body: {} }).then(() => "Approved.")}
      />
      <DialogButton label="Reject" icon={X}>
        {(close) => (
          <Form
            submit="Reject"
            danger
            close={close}
            action={({ note }) => api.POST("/v1/approvals/{id}/reject", { params, body: { note } })}
          >
            <Field label="Reason" name="note" hint="Optional. The agent can read it." />
          </Form>
        )}
      </DialogButton>
    </div>
  );
}

import type { Schema } from "../../api/client";
import { useGet } from "../../api/queries";
import { capital } from "../../lib/format";
import { reveal } from "../../lib/invisible";

export const usePending = () => useGet("/v1/approvals", { query: { status: "pending" } }, { pace: "slow" });

export const titleOf = ({ summary }: Schema["Approval"]) =>
  reveal(capital(summary.replace(/\n.*/s, "").replaceAll("`", "")));

export function PendingApprovals() {
  const { items = [], next } = usePending().data ?? {};
  return items.length ? <span class="badge warn">{`${items.length}${next ? "+" : ""}`}</span> : null;
}

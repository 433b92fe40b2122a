import { MessageSquareText } from "lucide-preact";
import { usePage } from "../../api/queries";
import { Empty } from "../../ui/States";
import { List } from "../../ui/Table";
import { Status, threadLink } from "../../ui/Values";

export function Threads({ agent }: { agent?: string }) {
  return (
    <List
      label="Threads"
      query={usePage("/v1/threads", { agent })}
      id={({ id }) => id}
      href={({ id }) => threadLink(id)}
      empty={
        <Empty icon={MessageSquareText} title="No threads yet">
          Each run leaves its transcript here.
        </Empty>
      }
      columns={[
        { title: "Instruction", cell: ({ title, id }) => title || id },
        { title: "Agent", width: 13, from: "wide", cell: ({ agent }) => agent },
        { title: "Status", width: 6.5, cell: ({ status }) => status && <Status is={status} /> },
        { title: "Started", from: "medium", time: ({ startedAt }) => startedAt },
      ]}
    />
  );
}

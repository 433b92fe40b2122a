import { NotebookText } from "lucide-preact";
import { usePage } from "../../api/queries";
import { clip, number } from "../../lib/format";
import { here, param } from "../../lib/route";
import { TextFilter } from "../../ui/Filters";
import { Empty, NoMatch } from "../../ui/States";
import { List, TwoLines } from "../../ui/Table";
import { Status, Tag } from "../../ui/Values";

export function Notes() {
  const q = param("q");
  // A search counts as a recall, which dreaming weighs, so it is never repeated unasked.
  const notes = usePage("/v1/memory/notes", { q }, { pace: q ? "still" : "slow" });
  const empty = (
    <Empty icon={NotebookText} title="No notes yet">
      Agents, blocks and people write notes here. The most useful ones go to each new session.
    </Empty>
  );
  return (
    <>
      <search class="filters">
        <TextFilter label="Search notes" name="q" />
      </search>
      <List
        label="Notes"
        query={notes}
        id={(note) => note.id}
        href={(note) => here({}, note.id)}
        empty={q ? <NoMatch what="notes" /> : empty}
        columns={[
          {
            title: "Note",
            cell: (note) => <TwoLines first={note.name} second={note.description ?? clip(note.text, 300)} />,
          },
          {
            title: "Type",
            width: 11,
            from: "wide",
            cell: (note) => [
              <Tag key="type">{note.type}</Tag>,
              note.promoted && <Status key="promoted" is="promoted" />,
            ],
          },
          { title: "From", width: 6, from: "wide", cell: (note) => <span class="muted">{note.origin}</span> },
          {
            title: q ? "Score" : "Recalls",
            width: 4.5,
            from: "medium",
            cell: (note) => note.score?.toFixed(2) ?? number(note.recalls),
          },
          { title: "Changed", from: "medium", time: (note) => note.updatedAt },
        ]}
      />
    </>
  );
}

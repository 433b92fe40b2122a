import { useGet } from "../../api/queries";
import type { PageProps } from "../../app/pages";
import { param } from "../../lib/route";
import { Page, TabbedViews } from "../../ui/Layout";
import { Context } from "./Context";
import { Decisions } from "./Decisions";
import { Graphs } from "./Graphs";
import { NewNote, NotePanel } from "./NotePanel";
import { Notes } from "./Notes";
import { Episodes, Records } from "./Stores";
import { Vectors } from "./Vectors";

export default function Memory({ item }: PageProps) {
  const overview = useGet("/v1/memory", undefined, { pace: "slow" });
  return (
    <Page
      title="Memory"
      about="What this workspace knows, and hands to an agent when its session starts."
      actions={!param("tab") && <NewNote />}
      panel={item && <NotePanel id={item} />}
    >
      <TabbedViews
        item=""
        views={{
          Notes: <Notes />,
          Decisions: <Decisions />,
          Vectors: <Vectors overview={overview} />,
          Graph: <Graphs overview={overview} />,
          Episodes: <Episodes />,
          Records: <Records />,
          Context: <Context />,
        }}
      />
    </Page>
  );
}

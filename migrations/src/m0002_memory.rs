//! The memory stores. A `body` is JSON, and the columns beside it are what queries need.

use crate::Script;

pub const SCRIPT: Script = Script {
    name: "m0002_memory",
    shared: "
CREATE TABLE memory_objects (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    kind NAME NOT NULL,
    name NAME NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_objects_name ON memory_objects (workspace, kind, name);
CREATE INDEX memory_objects_kind ON memory_objects (workspace, kind, position);

CREATE TABLE memory_events (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    episode NAME NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX memory_events_episode ON memory_events (workspace, episode, position);

CREATE TABLE memory_records (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    store NAME NOT NULL,
    namespace NAME NOT NULL,
    name NAME NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_records_name ON memory_records (workspace, store, namespace, name);
CREATE INDEX memory_records_position ON memory_records (workspace, position);

CREATE TABLE memory_notes (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    id NAME NOT NULL,
    name NAME NOT NULL,
    kind NAME NOT NULL,
    hash NAME NOT NULL,
    words INT64 NOT NULL,
    promoted INT64 NOT NULL,
    recalls INT64 NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_notes_id ON memory_notes (workspace, id);
CREATE UNIQUE INDEX memory_notes_name ON memory_notes (workspace, name);
CREATE INDEX memory_notes_hash ON memory_notes (workspace, hash);
CREATE INDEX memory_notes_position ON memory_notes (workspace, position, words);
CREATE INDEX memory_notes_use ON memory_notes (workspace, promoted, recalls, position);

CREATE TABLE memory_terms (
    workspace NAME NOT NULL,
    term NAME NOT NULL,
    note INT64 NOT NULL,
    uses INT64 NOT NULL,
    words INT64 NOT NULL,
    PRIMARY KEY (workspace, term, note)
) CLUSTERED;
CREATE INDEX memory_terms_note ON memory_terms (note);

CREATE TABLE memory_decisions (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    id NAME NOT NULL,
    op NAME NOT NULL,
    origin NAME NOT NULL,
    note NAME,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_decisions_id ON memory_decisions (id);
CREATE INDEX memory_decisions_position ON memory_decisions (workspace, position);
CREATE INDEX memory_decisions_note ON memory_decisions (workspace, note, position);

CREATE TABLE memory_inbox (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    waiting INT64 NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX memory_inbox_position ON memory_inbox (workspace, position);
CREATE INDEX memory_inbox_waiting ON memory_inbox (workspace, waiting, position);

CREATE TABLE memory_collections (
    id INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    name NAME NOT NULL,
    model TEXT,
    dimensions INT64 NOT NULL,
    items INT64 NOT NULL,
    added_at INT64 NOT NULL,
    removed_at INT64 NOT NULL
);
CREATE UNIQUE INDEX memory_collections_name ON memory_collections (workspace, name);

CREATE TABLE memory_vectors (
    position INT64 PRIMARY KEY,
    collection INT64 NOT NULL,
    id NAME NOT NULL,
    vector BYTES NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_vectors_id ON memory_vectors (collection, id);
CREATE INDEX memory_vectors_position ON memory_vectors (collection, position);

CREATE TABLE memory_nodes (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    graph NAME NOT NULL,
    id NAME NOT NULL,
    kind NAME NOT NULL,
    source NAME,
    folded TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_nodes_id ON memory_nodes (workspace, graph, id);
CREATE INDEX memory_nodes_position ON memory_nodes (workspace, graph, position);
CREATE INDEX memory_nodes_source ON memory_nodes (workspace, graph, source);

CREATE TABLE memory_edges (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    graph NAME NOT NULL,
    id NAME NOT NULL,
    origin NAME NOT NULL,
    target NAME NOT NULL,
    source NAME,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_edges_id ON memory_edges (workspace, graph, id);
CREATE INDEX memory_edges_origin ON memory_edges (workspace, graph, origin);
CREATE INDEX memory_edges_target ON memory_edges (workspace, graph, target);
CREATE INDEX memory_edges_source ON memory_edges (workspace, graph, source);
",
    sqlite: "",
    // Floats do not compress, and reading them from their row saves a lookup.
    postgres: "
ALTER TABLE memory_vectors SET (toast_tuple_target = 8160);
ALTER TABLE memory_vectors ALTER vector SET STORAGE EXTERNAL;
",
};

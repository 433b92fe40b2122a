//! Events, runs, declarations and counters. Times are milliseconds since 1970.

use crate::Script;

pub const SCRIPT: Script = Script {
    name: "m0001_core",
    shared: "
CREATE TABLE counters (
    bucket INT64 NOT NULL,
    scope NAME NOT NULL,
    name NAME NOT NULL,
    value INT64 NOT NULL,
    PRIMARY KEY (bucket, scope, name)
) CLUSTERED;
INSERT INTO counters VALUES (0, '', 'position', 0);

CREATE TABLE documents (
    kind NAME NOT NULL,
    workspace NAME NOT NULL,
    name NAME NOT NULL,
    created INT64 NOT NULL,
    version INT64 NOT NULL,
    revision INT64 NOT NULL,
    author TEXT NOT NULL,
    time INT64 NOT NULL,
    body TEXT,
    PRIMARY KEY (kind, workspace, name)
);
CREATE INDEX documents_version ON documents (version);

CREATE TABLE revisions (
    version INT64 PRIMARY KEY,
    kind NAME NOT NULL,
    workspace NAME NOT NULL,
    name NAME NOT NULL,
    revision INT64 NOT NULL,
    author TEXT NOT NULL,
    time INT64 NOT NULL,
    body TEXT
);
CREATE INDEX revisions_document ON revisions (kind, workspace, name, version);

CREATE TABLE events (
    position INT64 PRIMARY KEY,
    id NAME NOT NULL,
    time INT64 NOT NULL,
    workspace NAME NOT NULL,
    kind NAME NOT NULL,
    source NAME NOT NULL,
    session NAME,
    sender NAME,
    decision NAME,
    holder INT64 NOT NULL,
    key_hash INT64,
    size INT64 NOT NULL,
    record BYTES NOT NULL,
    delivery BYTES
);
CREATE UNIQUE INDEX events_id ON events (id);
CREATE INDEX events_workspace ON events (workspace, position);
CREATE INDEX events_kind ON events (workspace, kind, position);
CREATE INDEX events_source ON events (workspace, source, position);
CREATE INDEX events_decision ON events (workspace, decision, position) WHERE decision IS NOT NULL;
CREATE INDEX events_session ON events (session, position) WHERE session IS NOT NULL;

CREATE TABLE sessions (
    workspace NAME NOT NULL,
    id NAME NOT NULL,
    position INT64 NOT NULL,
    source NAME NOT NULL,
    sender NAME,
    events INT64 NOT NULL,
    denied INT64 NOT NULL,
    started_at INT64 NOT NULL,
    last_event_at INT64 NOT NULL,
    PRIMARY KEY (workspace, id)
) CLUSTERED;
CREATE INDEX sessions_position ON sessions (workspace, position);

CREATE TABLE runs (
    position INT64 PRIMARY KEY,
    id NAME NOT NULL,
    workspace NAME NOT NULL,
    hook NAME NOT NULL,
    holder INT64 NOT NULL,
    session NAME,
    sender NAME,
    lane NAME NOT NULL,
    rivals NAME,
    status NAME NOT NULL,
    place INT64 NOT NULL,
    state BYTES NOT NULL
);
CREATE UNIQUE INDEX runs_id ON runs (id);
CREATE INDEX runs_status ON runs (workspace, status, position);
CREATE INDEX runs_hook ON runs (workspace, hook, status, position);
CREATE INDEX runs_holder ON runs (holder);
CREATE INDEX runs_session ON runs (session, position) WHERE session IS NOT NULL;
CREATE INDEX runs_waiting ON runs (lane, place) WHERE status = 'queued';
CREATE INDEX runs_running ON runs (lane) WHERE status = 'running';
CREATE INDEX runs_rivals ON runs (rivals) WHERE rivals IS NOT NULL;

CREATE TABLE run_changes (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    session NAME,
    sender NAME,
    notice TEXT NOT NULL
);
CREATE INDEX run_changes_session ON run_changes (session, position) WHERE session IS NOT NULL;

CREATE TABLE lanes (
    name NAME PRIMARY KEY,
    hook NAME NOT NULL,
    slots INT64 NOT NULL,
    running INT64 NOT NULL,
    ready_at INT64
) CLUSTERED;
CREATE INDEX lanes_ready ON lanes (ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX lanes_hook ON lanes (hook, ready_at) WHERE ready_at IS NOT NULL;

CREATE TABLE outputs (
    run INT64 NOT NULL,
    attempt INT64 NOT NULL,
    start INT64 NOT NULL,
    bytes BYTES NOT NULL,
    PRIMARY KEY (run, attempt, start)
);

CREATE TABLE nodes (
    id NAME PRIMARY KEY,
    lease_until INT64 NOT NULL
);

CREATE TABLE refusals (
    endpoint NAME PRIMARY KEY,
    count INT64 NOT NULL,
    reason TEXT NOT NULL,
    time INT64 NOT NULL
);
",
    sqlite: "
CREATE TABLE event_keys (hash INT64, position INT64, PRIMARY KEY (hash, position)) CLUSTERED;
CREATE TABLE event_keys_filed (position INT64 NOT NULL);
INSERT INTO event_keys_filed VALUES (0);
",
    // These values are compressed already, and most fit in their row.
    postgres: "
CREATE INDEX events_key ON events (key_hash) WHERE key_hash IS NOT NULL;
ALTER TABLE events SET (toast_tuple_target = 8160);
ALTER TABLE events ALTER record SET STORAGE EXTERNAL, ALTER delivery SET STORAGE EXTERNAL;
",
};

//! The threads of Hookwright's own agents. A thread's id is the session of its events.

use crate::Script;

pub const SCRIPT: Script = Script {
    name: "m0003_threads",
    shared: "
CREATE TABLE threads (
    workspace NAME NOT NULL,
    session NAME NOT NULL,
    position INT64 NOT NULL,
    sender NAME,
    agent NAME NOT NULL,
    run NAME NOT NULL,
    title TEXT NOT NULL,
    started_at INT64 NOT NULL,
    PRIMARY KEY (workspace, session)
);
CREATE INDEX threads_position ON threads (workspace, position);

CREATE TABLE thread_entries (
    position INT64 PRIMARY KEY,
    workspace NAME NOT NULL,
    session NAME NOT NULL,
    run NAME NOT NULL,
    listed INT64 NOT NULL,
    record BYTES NOT NULL
);
CREATE INDEX thread_entries_session ON thread_entries (workspace, session, position);
",
    sqlite: "",
    postgres: "",
};

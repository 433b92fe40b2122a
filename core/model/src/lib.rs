//! Events, hook declarations, matching and payload mapping, with no I/O.

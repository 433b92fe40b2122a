//! Child processes, QuickJS and outgoing HTTP.

//! Memory stores, recall, ingestion and dreaming.

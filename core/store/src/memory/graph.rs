//! Graphs. An edge shows only while both of its ends exist, so sources can be stored and removed in any order.

use hookwright_model::{
    Result,
    api::{
        Page, Window,
        memory::{GraphEdge, GraphFilter, GraphIn, GraphNode, GraphSummary},
    },
};

use super::{Reader, Writer, json, starts_with};
use crate::{Db, Sql, row, sql};

fn has_end(column: &str) -> String {
    format!(
        "AND EXISTS (SELECT 1 FROM memory_nodes AS node WHERE node.workspace = memory_edges.workspace
            AND node.graph = memory_edges.graph AND node.id = memory_edges.{column})"
    )
}

impl<C: Db> Reader<'_, C> {
    pub async fn graphs(&self) -> Result<Vec<GraphSummary>> {
        let query = "SELECT graph, COUNT(*) FROM memory_nodes WHERE workspace = ? GROUP BY graph ORDER BY graph";
        let rows = sql!(query, self.workspace).all(self.db).await?;
        Ok(rows.into_iter().map(|(name, nodes)| GraphSummary { name, nodes }).collect())
    }

    pub async fn node(&self, graph: &str, id: &str) -> Result<Option<GraphNode>> {
        self.one(self.bodies("nodes").then(sql!("AND graph = ? AND id = ?", graph, id))).await
    }

    pub async fn nodes(&self, graph: &str, filter: &GraphFilter, window: Window) -> Result<Page<GraphNode>> {
        let pattern = filter
            .q
            .as_ref()
            .map(|text| format!("%{}%", text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_")));
        let mut query = self.bodies("nodes").and("graph = ?", Some(graph));
        if let Some(id) = &filter.around {
            let ends = |far: &str, near: &str| {
                let ends = format!(
                    "UNION ALL SELECT {far} FROM memory_edges WHERE workspace = ? AND graph = ? AND {near} = ?"
                );
                sql!(ends, self.workspace, graph, id)
            };
            // With a plain UNION, or in one step, SQLite may walk the whole graph to get its rows in order.
            let around = "SELECT position, body FROM memory_nodes WHERE position IN
                (SELECT position FROM memory_nodes WHERE workspace = ? AND graph = ? AND id IN (SELECT ?";
            let around = sql!(around, self.workspace, graph, id);
            query = around.then(ends("target", "origin")).then(ends("origin", "target")).then(sql!("))"));
        }
        self.page(query.and("kind = ?", filter.kind.as_ref()).and("folded LIKE ? ESCAPE '!'", pattern), window).await
    }

    /// The edges that start at one of `from` and end at `to`. Either may be left open.
    pub async fn edges(
        &self,
        graph: &str,
        from: Option<&[&str]>,
        to: Option<&str>,
        limit: i64,
    ) -> Result<Vec<GraphEdge>> {
        let mut query = self.bodies("edges").and("graph = ?", Some(graph)).and("target = ?", to);
        if let Some(from) = from {
            query = query.then(sql!("AND origin IN")).list(from.iter().copied());
        }
        let rest = format!("{} {} ORDER BY position + 0 LIMIT ?", has_end("origin"), has_end("target"));
        self.all(query.then(sql!(rest, limit))).await
    }

    pub async fn graph_sources(&self, graph: &str, prefix: &str) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT source FROM memory_nodes WHERE workspace = ? AND graph = ?";
        sql!(query, self.workspace, graph).then(starts_with("source", prefix)).all(self.db).await
    }
}

impl Writer<'_> {
    /// The ids must be distinct.
    pub async fn put_graph(&mut self, graph: &str, input: &GraphIn) -> Result<()> {
        let GraphIn { nodes, edges, source } = input;
        let workspace = self.workspace;
        if source.is_some() {
            self.delete_graph(graph, source.as_deref()).await?;
        }
        let mut rows = Vec::with_capacity(nodes.len());
        for node in nodes {
            let folded = format!("{}\n{}", node.name, node.id).to_lowercase();
            rows.push(row![self.mark(), workspace, graph, &node.id, &node.kind, source.clone(), folded, json(node)?]);
        }
        let head = "INSERT INTO memory_nodes (position, workspace, graph, id, kind, source, folded, body)";
        let replace = "ON CONFLICT (workspace, graph, id) DO UPDATE
            SET kind = excluded.kind, source = excluded.source, folded = excluded.folded, body = excluded.body";
        Sql::insert(self.tx.db(), head, rows, replace).await?;
        let mut rows = Vec::with_capacity(edges.len());
        for edge in edges {
            rows.push(row![self.mark(), workspace, graph, &edge.id, &edge.from, &edge.to, source.clone(), json(edge)?]);
        }
        let head = "INSERT INTO memory_edges (position, workspace, graph, id, origin, target, source, body)";
        let replace = "ON CONFLICT (workspace, graph, id) DO UPDATE
            SET origin = excluded.origin, target = excluded.target, source = excluded.source, body = excluded.body";
        Sql::insert(self.tx.db(), head, rows, replace).await
    }

    /// Removes a whole graph, or what came from one source. Gives the number of nodes removed.
    pub async fn delete_graph(&mut self, graph: &str, source: Option<&str>) -> Result<u64> {
        let part = sql!("AND graph = ?", graph).and("source = ?", source);
        self.delete("edges", part.clone()).await?;
        self.delete("nodes", part).await
    }

    /// Removes its edges too.
    pub async fn delete_node(&mut self, graph: &str, id: &str) -> Result<bool> {
        self.delete("edges", sql!("AND graph = ? AND origin = ?", graph, id)).await?;
        self.delete("edges", sql!("AND graph = ? AND target = ?", graph, id)).await?;
        Ok(self.delete("nodes", sql!("AND graph = ? AND id = ?", graph, id)).await? > 0)
    }

    pub async fn delete_edge(&mut self, graph: &str, id: &str) -> Result<bool> {
        Ok(self.delete("edges", sql!("AND graph = ? AND id = ?", graph, id)).await? > 0)
    }
}

//! Named knowledge graphs.

use hookwright_model::{
    Error, Result,
    api::{
        Window,
        memory::{Graph, GraphFilter, GraphIn, GraphSummary},
    },
};

use crate::{
    Space,
    input::{check_batch, check_filters, check_key, check_label, check_size, digest, found, keep_last},
};

const EDGES_PER_PAGE: i64 = 20_000;

/// Checks the nodes and edges, and fills in their defaults.
fn prepare(input: &mut GraphIn) -> Result<()> {
    check_batch("/nodes", input.nodes.len())?;
    check_batch("/edges", input.edges.len())?;
    check_filters([("/source", &input.source)])?;
    for (index, node) in input.nodes.iter_mut().enumerate() {
        check_key(&format!("/nodes/{index}/id"), &node.id)?;
        check_label(&format!("/nodes/{index}/kind"), &node.kind)?;
        if node.name.is_empty() {
            node.name.clone_from(&node.id);
        }
        check_key(&format!("/nodes/{index}/name"), &node.name)?;
        check_size(&format!("/nodes/{index}/attributes"), &node.attributes)?;
    }
    for (index, edge) in input.edges.iter_mut().enumerate() {
        if edge.id.is_empty() {
            edge.id = digest(format!("{}\n{}\n{}", edge.kind, edge.from, edge.to));
        }
        for (field, text) in [("id", &edge.id), ("kind", &edge.kind), ("from", &edge.from), ("to", &edge.to)] {
            check_key(&format!("/edges/{index}/{field}"), text)?;
        }
        check_size(&format!("/edges/{index}/attributes"), &edge.attributes)?;
    }
    keep_last(&mut input.nodes, |node| &node.id);
    keep_last(&mut input.edges, |edge| &edge.id);
    Ok(())
}

impl Space {
    pub async fn graphs(&self) -> Result<Vec<GraphSummary>> {
        self.read().graphs().await
    }

    /// A graph that nothing was stored in reads as empty.
    pub async fn graph(&self, name: &str, filter: &GraphFilter, window: Window) -> Result<Graph> {
        check_label("/name", name)?;
        check_filters([("/q", &filter.q), ("/kind", &filter.kind), ("/around", &filter.around)])?;
        let page = self.read().nodes(name, filter, window).await?;
        let ids: Vec<&str> = page.items.iter().map(|node| node.id.as_str()).collect();
        let edges = self.read().edges(name, Some(&ids), None, EDGES_PER_PAGE).await?;
        Ok(Graph { nodes: page.items, edges, next: page.next })
    }

    /// Gives what was stored, with its defaults filled in.
    ///
    /// An edge must join nodes that exist, unless it has a source: another source may bring the other end later.
    pub async fn put_graph(&self, name: &str, mut input: GraphIn) -> Result<GraphIn> {
        check_label("/name", name)?;
        prepare(&mut input)?;
        let mut writer = self.write().await?;
        writer.put_graph(name, &input).await?;
        let mut known: std::collections::HashSet<&str> = input.nodes.iter().map(|node| node.id.as_str()).collect();
        for (index, edge) in input.edges.iter().enumerate().take_while(|_| input.source.is_none()) {
            for (field, id) in [("from", &edge.from), ("to", &edge.to)] {
                if known.insert(id) && writer.read().node(name, id).await?.is_none() {
                    let message = format!("the graph has no node `{id}`; add it first, or in the same call");
                    return Err(Error::invalid(format!("/edges/{index}/{field}"), message));
                }
            }
        }
        writer.commit().await.map(|()| input)
    }

    pub async fn delete_graph(&self, name: &str) -> Result<()> {
        found((self.clear_graph(name, None).await? > 0).then_some(()), "graph", name)
    }

    /// Removes all nodes, or those from one source, and gives their number.
    pub(crate) async fn clear_graph(&self, name: &str, source: Option<&str>) -> Result<u64> {
        check_label("/name", name)?;
        let mut writer = self.write().await?;
        let removed = writer.delete_graph(name, source).await?;
        writer.commit().await.map(|()| removed)
    }

    /// Removes its edges too.
    pub async fn delete_node(&self, name: &str, id: &str) -> Result<()> {
        check_label("/name", name).and(check_key("/id", id))?;
        let mut writer = self.write().await?;
        found(writer.delete_node(name, id).await?.then_some(()), "node", id)?;
        writer.commit().await
    }

    pub async fn delete_edge(&self, name: &str, id: &str) -> Result<()> {
        check_label("/name", name).and(check_key("/id", id))?;
        let mut writer = self.write().await?;
        found(writer.delete_edge(name, id).await?.then_some(()), "edge", id)?;
        writer.commit().await
    }
}

//! What more nodes on one Postgres cost. These figures have no target: docs/storage.md reasons from them.

use std::time::Duration;

use hookwright_tests::{Db, Server, json};

use crate::{load::Load, report, side_by_side};

const IDLE: Duration = Duration::from_secs(10);

/// Events a second, with the connections spread evenly over the nodes.
fn rate(nodes: &[Server], connections: u32) -> f64 {
    let send = |node: &Server| {
        let load = Load::new(format!("{}/v1/events", node.url), vec![json!({"type": "custom.tick"}).to_string()]);
        let load = load.header("Authorization", format!("Bearer {}", node.token));
        Load { connections: connections / nodes.len() as u32, ..load }.run().rate
    };
    std::thread::scope(|scope| {
        let loads: Vec<_> = nodes.iter().map(|node| scope.spawn(|| send(node))).collect();
        loads.into_iter().map(|load| load.join().unwrap()).sum()
    })
}

pub fn on_one_postgres() {
    let mut nodes = vec![Server::start(Db::Postgres)];
    while nodes.len() < 8 {
        nodes.push(nodes[0].node().start());
    }
    let database = nodes[0].setup.database.clone().unwrap();
    let per_node = |figure: &str, view: &str| {
        let total = database.sql(&format!("SELECT {figure} FROM {view} WHERE datname = current_database()"));
        total.trim().parse::<f64>().unwrap() / nodes.len() as f64
    };
    // Postgres reports a busy connection's counts up to a second late.
    std::thread::sleep(Duration::from_secs(2));
    let before = per_node("xact_commit", "pg_stat_database");
    std::thread::sleep(IDLE);
    let idle = (per_node("xact_commit", "pg_stat_database") - before) / IDLE.as_secs_f64();
    let connections = per_node("COUNT(*) - 1", "pg_stat_activity");
    report("nodes (idle, each)", &format!("{idle:.0} queries/s, {connections:.1} connections"), "", "", "", true);

    for (count, connections) in [(3, 63), (8, 64), (8, 8)] {
        let (many, one) = side_by_side(|| rate(&nodes[..count], connections), || rate(&nodes[..1], connections));
        let row = format!("nodes ({count}, {connections} connections)");
        report(
            &row,
            &format!("{many:.0}/s"),
            &format!("one node {one:.0}/s"),
            &format!("{:.2}x", many / one),
            "",
            true,
        );
    }
}

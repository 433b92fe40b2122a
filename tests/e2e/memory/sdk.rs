use super::*;

on_both!(a_script_reaches_every_store);

fn a_script_reaches_every_store(db: Db) {
    if !have("node") {
        return;
    }
    let models = models(|first, _| format!("You said: {first}"));
    let server = with_models(db, &models).file("stores.mjs", include_str!("stores.mjs")).start();
    assert_has(server.cli(&["exec", "stores.mjs"]).ok(), "all stores answered");
    assert_eq!(each(&server.items("/v1/memory/decisions?op=update"), "/origin"), ["block"]);
    assert_eq!(server.get("/v1/memory/kv/b?store=scores&namespace=n", 200)["value"]["points"], 9);
    assert_eq!(server.get("/v1/memory/graphs/team", 200)["nodes"][0]["name"], "billing");
}

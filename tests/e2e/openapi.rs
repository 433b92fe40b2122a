//! The OpenAPI document is current, whole, and true about who may call what.

use hookwright_tests::*;

on_both!(every_route_against_every_role);

fn committed(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(repository(&format!("openapi/{name}"))).unwrap()).unwrap()
}

fn operations(document: &Value) -> impl Iterator<Item = (&String, String, &Value)> {
    document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object().unwrap().iter().map(move |(method, operation)| (path, method.to_uppercase(), operation))
    })
}

#[test]
fn the_committed_schemas_are_current() {
    let server = Server::start(Db::Sqlite);
    for name in ["openapi.json", "hook.schema.json"] {
        let served = server.anonymous().get(&format!("/{name}"), 200);
        assert!(served == committed(name), "openapi/{name} is stale; run `cargo run -- openapi openapi`");
    }
}

#[test]
fn the_document_is_whole() {
    let document = Sandbox::new().cli(&["openapi"]).json();
    for rest in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let target = rest.split('"').next().unwrap();
        assert!(document.pointer(target).is_some(), "{target} is missing");
    }
    let mut ids = std::collections::HashSet::new();
    for (path, method, operation) in operations(&document) {
        assert!(operation["summary"].is_string(), "{method} {path} has no summary");
        assert!(ids.insert(operation["operationId"].as_str().unwrap()), "{method} {path} shares its operationId");
    }
}

/// The least value that a schema takes, from its examples where it has them.
fn sample(document: &Value, schema: &Value) -> Value {
    let inner = schema["$ref"].as_str().and_then(|target| document.pointer(&target[1..]));
    if let Some(inner) = inner.or(schema.pointer("/oneOf/0")).or(schema.pointer("/allOf/0")) {
        return sample(document, inner);
    }
    if let Some(example) = ["/example", "/examples/0", "/enum/0"].iter().find_map(|key| schema.pointer(key)) {
        return example.clone();
    }
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "date-time" => json!("2020-01-01T00:00:00Z"),
        Some("string") => json!("sample"),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(false),
        Some("array") => json!([]),
        _ => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required.map(|key| (key, sample(document, &schema["properties"][key]))).collect()
        }
    }
}

fn every_route_against_every_role(db: Db) {
    let server = Server::start(db);
    let document = server.get("/openapi.json", 200);
    let callers = ["viewer", "sender", "agent", "admin"].map(|role| (role, server.as_role(role)));
    let mut faults = Vec::new();
    for (path, method, operation) in operations(&document) {
        let Some(allowed) = operation["security"].as_array() else {
            assert!(!path.starts_with("/v1/"), "{method} {path} needs no token");
            continue;
        };
        let segments = path.split('/').map(|segment| if segment.starts_with('{') { "sample" } else { segment });
        let mut url = segments.collect::<Vec<_>>().join("/") + "?workspace=app";
        for parameter in operation["parameters"].as_array().unwrap() {
            if parameter["in"] == "query" && parameter["required"] == true {
                let value = sample(&document, &parameter["schema"]).to_string().replace(['"', ' '], "");
                url += &format!("&{}={value}", parameter["name"].as_str().unwrap());
            }
        }
        let body = operation.pointer("/requestBody/content/application~1json").map_or(Value::Null, |content| {
            content.get("example").cloned().unwrap_or_else(|| sample(&document, &content["schema"]))
        });
        server.anonymous().request(&method, &url).json(&body).expect(401);
        server.with_token("hwt_wrong").request(&method, &url).json(&body).expect(401);
        for (role, caller) in &callers {
            let response = caller.request(&method, &url).json(&body).send();
            let may = allowed.contains(&json!({"token": [role]}));
            let forbidden = response.status == 403 && response.json()["code"] == "FORBIDDEN";
            let documented = operation["responses"].get(response.status.to_string()).is_some();
            if may == forbidden || !documented || response.status == 500 {
                faults.push(format!(
                    "{role} (allowed: {may}) {method} {path}: {} {:.200}",
                    response.status, response.text
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

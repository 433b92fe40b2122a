use proptest::prelude::*;
use serde_json::json;

use super::{key::Key, *};
use crate::{api::HmacAlgorithm, catalog};

const SECRET: &str = "correct horse battery";
const NOW: i64 = 1_700_000_000;

fn receiver(settings: Value, secret: &str) -> Result<Receiver> {
    Receiver::new(&serde_json::from_value(settings).unwrap(), secret)
}

fn hex(body: &str) -> String {
    const_hex::encode(Key::new(HmacAlgorithm::Sha256, SECRET.as_bytes()).sign(&[body.as_bytes()]))
}

fn request<'a>(headers: &'a [(&str, &str)], query: &'a str, body: &str) -> Request<'a> {
    Request { method: "POST", headers, query, body: body.to_owned().into(), peer: "[::ffff:192.0.2.7]:80".parse().ok() }
}

fn deliver<'a>(provider: &str, headers: &'a [(&str, &str)], body: &str) -> Result<Received<'a>> {
    receiver(json!({"provider": provider}), SECRET)?.receive(&request(headers, "", body), NOW)
}

fn events(provider: &str, event: &str, body: Value) -> Vec<Mapped> {
    let body = body.to_string();
    let signature = hex(&body);
    let mut headers = vec![("x-gitlab-token", SECRET)];
    headers.extend(["x-hub-signature-256", "x-hub-signature", "x-gitea-signature"].map(|name| (name, &*signature)));
    headers.extend(["x-github-event", "x-gitlab-event", "x-gitea-event", "x-event-key"].map(|name| (name, event)));
    let events = deliver(provider, &headers, &body).unwrap().events;
    assert!(events.iter().all(|(kind, data)| catalog::get(kind).unwrap().validate(data).is_ok()));
    events
}

fn push(provider: &str, extra: Value) -> Mapped {
    let mut body = json!({
        "ref": "refs/heads/refs/tags/é", "after": "a1", "repository": {"full_name": "o/r"}, "sender": {"login": "me"},
        "commits": [{"added": ["b"], "modified": ["a"], "removed": []}, {"added": [], "modified": ["b"], "removed": ["c"]}],
    });
    json_patch::merge(&mut body, &extra);
    events(provider, if provider == "gitlab" { "Push Hook" } else { "push" }, body).remove(0)
}

#[test]
fn a_push_is_a_branch_a_tag_or_a_deletion() {
    let data =
        json!({"branch": "refs/tags/é", "sha": "a1", "repository": "o/r", "paths": ["a", "b", "c"], "actor": "me"});
    assert_eq!(push("github", json!({})), ("git.push", data));
    let tag = push("github", json!({"ref": "refs/tags/v1", "head_commit": {"id": "c1"}}));
    assert_eq!(tag, ("git.tag", json!({"tag": "v1", "sha": "c1", "repository": "o/r", "actor": "me"})));
    assert_eq!(push("gitlab", json!({"ref": "refs/tags/v1", "checkout_sha": "c2"})).1["sha"], "c2");
    let gone = push("gitea", json!({"ref": "refs/tags/v1", "after": "0".repeat(64)}));
    assert_eq!(gone, ("git.ref_deleted", json!({"tag": "v1", "repository": "o/r", "actor": "me"})));
    assert_eq!(push("github", json!({"ref": "refs/notes/x"})).0, "webhook.received");
}

#[test]
fn paths_are_unknown_unless_the_list_is_whole() {
    let five = vec![json!({"added": ["a"], "modified": [], "removed": []}); 5];
    for (provider, extra) in [
        ("github", json!({"forced": true})),
        ("github", json!({"commits": []})),
        ("github", json!({"commits": [{"id": "c"}]})),
        ("gitlab", json!({"total_commits_count": 3})),
        ("gitea", json!({"total_commits": 3})),
        ("gitea", json!({"commits": five})),
    ] {
        assert_eq!(push(provider, extra.clone()).1["paths"], Value::Null, "{provider} {extra}");
    }
    assert_eq!(push("gitea", json!({"commits": five, "total_commits": 5})).1["paths"], json!(["a"]));
}

#[test]
fn only_giteas_branch_deletion_is_not_a_twin() {
    let kind = |provider, ref_type| events(provider, "delete", json!({"ref": "x", "ref_type": ref_type}))[0].0;
    assert_eq!(kind("gitea", "branch"), "git.ref_deleted");
    assert_eq!([kind("gitea", "tag"), kind("github", "branch")], ["webhook.received"; 2]);
}

#[test]
fn bitbucket_gives_an_event_for_each_change() {
    let state = |kind| json!({"type": kind, "name": "n", "target": {"hash": "a1"}});
    let changes = json!([{"new": state("branch")}, {"new": state("tag")}, {"new": null, "old": state("branch")}]);
    let cloud = events("bitbucket", "repo:push", json!({"push": {"changes": changes}, "actor": {"nickname": "N"}}));
    assert_eq!(cloud.iter().map(|event| event.0).collect::<Vec<_>>(), ["git.push", "git.tag", "git.ref_deleted"]);
    assert_eq!(cloud[2].1["actor"], "N");
    assert_eq!(events("bitbucket", "repo:push", json!({"push": {"changes": []}}))[0].0, "webhook.received");

    let tag = json!({"refId": "refs/tags/v1", "toHash": "t1", "type": "ADD"});
    let sha = |changes: Value| {
        events("bitbucket", "repo:refs_changed", json!({"changes": changes, "toCommit": {"id": "c1"}}))[0].1["sha"]
            .take()
    };
    assert_eq!([sha(json!([tag])), sha(json!([tag, tag]))], ["c1", "t1"]);
}

#[test]
fn pull_requests_read_the_same_from_every_host() {
    let github = json!({
        "action": "closed", "repository": {"full_name": "O/r"}, "sender": {"login": "me"},
        "pull_request": {"number": 7, "merged": true, "base": {"ref": "main"}, "head": {"ref": "fix", "sha": "a1"}},
    });
    let gitlab = json!({
        "project": {"path_with_namespace": "O/r"}, "user": {"username": "me"},
        "object_attributes": {
            "action": "merge", "id": 99, "iid": 7, "target_branch": "main", "source_branch": "fix",
            "last_commit": {"id": "a1"},
        },
    });
    let cloud = json!({
        "repository": {"full_name": "O/r"}, "actor": {"nickname": "me"},
        "pullrequest": {
            "id": 7, "destination": {"branch": {"name": "main"}},
            "source": {"branch": {"name": "fix"}, "commit": {"hash": "a1"}},
        },
    });
    let data_center = json!({
        "actor": {"name": "me"},
        "pullRequest": {
            "id": 7, "fromRef": {"displayId": "fix", "latestCommit": "a1"},
            "toRef": {"displayId": "main", "repository": {"slug": "r", "project": {"key": "O"}}},
        },
    });
    let data = json!({
        "action": "merged", "number": 7, "branch": "main", "source_branch": "fix", "sha": "a1", "repository": "O/r",
        "actor": "me",
    });
    for (provider, event, body) in [
        ("github", "pull_request", github),
        ("gitlab", "Merge Request Hook", gitlab),
        ("bitbucket", "pullrequest:fulfilled", cloud),
        ("bitbucket", "pr:merged", data_center),
    ] {
        assert_eq!(events(provider, event, body), [("git.pull_request", data.clone())], "{event}");
    }
}

#[test]
fn forms_are_signed_as_each_host_signs_them() {
    let json = r#"{"ref":"refs/heads/a b","after":"a1"}"#;
    let form = form_urlencoded::Serializer::new(String::new()).append_pair("payload", json).finish();
    for (provider, header, signature) in
        [("github", "x-hub-signature-256", hex(&form)), ("gitea", "x-forgejo-signature", hex(json))]
    {
        let headers = [(header, &*signature), ("x-github-event", "push"), ("x-forgejo-event", "push")];
        let received = deliver(provider, &headers, &form).unwrap();
        assert_eq!(
            (&received.events[0].1["branch"], &received.delivery.body()["after"]),
            (&json!("a b"), &json!("a1"))
        );
    }
}

#[test]
fn signatures_agree_with_rfc_4231_and_rfc_2202() {
    for (proof, given) in [
        (json!({}), "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"),
        (json!({"algorithm": "sha1"}), "sha1=00, sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"),
        (json!({"encoding": "base64"}), "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="),
    ] {
        let receiver = receiver(json!({"provider": "hmac", "proof": proof}), "Jefe").unwrap();
        let takes = |body| receiver.receive(&request(&[("x-signature", given)], "", body), NOW).is_ok();
        assert!(takes("what do ya want for nothing?") && !takes("what do ya want for nothing!"), "{given}");
    }
}

#[test]
fn a_signature_agrees_with_the_standard_webhooks_example() {
    let (secret, id) = ("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek");
    let signature = sign_standard(secret, id, 1_614_265_330, br#"{"test": 2432232314}"#);
    assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

#[test]
fn standard_signatures_cover_the_id_and_expire() {
    let secret = write_secret(Provider::Standard, [7; 32]);
    let signature = format!("v1a,other {}", sign_standard(&secret, "m1", NOW, b"{}"));
    for provider in ["standard", "gitlab"] {
        let receiver = receiver(json!({"provider": provider}), &secret).unwrap();
        let takes = |id, now| {
            let headers = [("webhook-id", id), ("webhook-timestamp", "1700000000"), ("webhook-signature", &*signature)];
            receiver.receive(&request(&headers, "", "{}"), now).is_ok()
        };
        assert!(takes("m1", NOW + 300) && !takes("m2", NOW) && !takes("m1", NOW + 301) && !takes("m1", NOW - 301));
    }
}

#[test]
fn no_secret_is_left_in_a_delivery() {
    let receiver = receiver(json!({"provider": "token", "proof": {"field": "auth.key"}}), "a<b").unwrap();
    let headers = [("content-type", "application/json"), ("cookie", "c"), ("x-api-key", "k"), ("x-copy", "a<b")];
    let body = r#"{"auth": {"key": "a\u003cb"}, "a<b": "if a<b"}"#;
    let delivery = receiver.receive(&request(&headers, "access_token=t&page=2", body), NOW).unwrap().delivery;
    let expected = json!({
        "headers": {"content-type": "application/json", "x-copy": "***", ":method": "POST", ":remote-addr": "[::ffff:192.0.2.7]:80"},
        "query": {"access_token": "***", "page": "2"},
        "body": {"auth": {"key": "***"}, "a<b": "if a<b"},
    });
    assert_eq!(json!(delivery), expected);

    let body = format!(r#"{{"secret": "old", "note": "is {SECRET}!"}}"#);
    let delivery = deliver("gitea", &[("x-gitea-signature", &hex(&body))], &body).unwrap().delivery;
    assert_eq!(json!(delivery), json!({"headers": {}, "query": {}, "body": {"secret": "***", "note": "is ***!"}}));
}

#[test]
fn methods_and_networks_narrow_an_endpoint() {
    let code = |extra: Value| {
        let mut settings = json!({"provider": "token", "proof": {"query": "t"}});
        json_patch::merge(&mut settings, &extra);
        receiver(settings, "s").unwrap().receive(&request(&[], "t=s", ""), NOW).err().map(|error| error.code)
    };
    assert_eq!(code(json!({"allowFrom": ["::1", "192.0.2.0/24"], "methods": ["get", "post"]})), None);
    assert_eq!(code(json!({"allowFrom": ["192.0.2.8"]})), Some(Code::Forbidden));
    assert_eq!(code(json!({"methods": ["GET"]})), Some(Code::MethodNotAllowed));
}

#[test]
fn bad_settings_name_their_field() {
    for (settings, secret, pointer) in [
        (json!({"provider": "github"}), " ", "/secret"),
        (json!({"provider": "standard"}), "whsec_!", "/secret"),
        (json!({"provider": "github", "path": "/v1/hooks"}), "s", "/path"),
        (json!({"provider": "github", "path": "/hooks/../v1"}), "s", "/path"),
        (json!({"provider": "github", "proof": {}}), "s", "/proof"),
        (json!({"provider": "hmac", "proof": {"header": "a b"}}), "s", "/proof/header"),
        (json!({"provider": "hmac", "allowFrom": ["10.0.0.0/33"]}), "s", "/allowFrom/0"),
    ] {
        assert_eq!(receiver(settings, secret).err().unwrap().errors[0].pointer, pointer);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn nothing_gets_in_without_the_secret(body in ".{0,40}", proof in "(sha256=|v1,)?[0-9a-f, ]{0,64}") {
        let names = ["x-hub-signature-256", "x-hub-signature", "x-gitea-signature", "x-gitlab-token", "x-token"];
        let mut headers = vec![("webhook-id", "m"), ("webhook-timestamp", "1700000000"), ("webhook-signature", &*proof)];
        headers.extend(names.map(|name| (name, &*proof)));
        for provider in ["github", "gitlab", "gitea", "bitbucket", "standard", "hmac", "token"] {
            prop_assert_eq!(deliver(provider, &headers, &body).unwrap_err().code, Code::SignatureInvalid);
        }
    }
}

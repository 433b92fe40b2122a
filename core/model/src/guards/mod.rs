//! The starter guards that `hookwright init --guards` writes.

/// Each hook file's name and text.
pub const PACK: &[(&str, &str)] = &[
    ("guard-deletes.yaml", include_str!("guard-deletes.yaml")),
    ("guard-downloads.yaml", include_str!("guard-downloads.yaml")),
    ("guard-force-push.yaml", include_str!("guard-force-push.yaml")),
    ("guard-secrets.yaml", include_str!("guard-secrets.yaml")),
];

#[cfg(test)]
mod tests {
    use crate::{
        Decision, Event,
        agents::derive_tool_fields,
        hook::{self, Declared, Source},
        matching::{Compiled, Fit, Subject},
    };

    #[test]
    fn each_guard_holds_for_just_the_tests_that_expect_a_decision() {
        for hook in super::PACK.iter().flat_map(|(_, text)| hook::parse(text, None).unwrap()) {
            let tests = hook.tests.clone();
            assert!(tests.len() >= 5, "{}", hook.name);
            let declared = Declared { hook, workspace: "app".into(), source: Source::File, file: None, index: 0 };
            let guard = Compiled::new(declared, 1).unwrap();
            for test in tests {
                let mut event = Event::new("tool.pre_call", "app", "api", test.event["data"].clone());
                derive_tool_fields(&mut event.data, Some("/app"));
                let holds = matches!(guard.fit(&Subject::new(&event, Some("/app"))), Fit::Holds(_));
                assert_eq!(holds, test.expect.decision != Some(Decision::None), "{}: {}", guard.name(), test.event);
            }
        }
    }
}

//! Why each hook did or did not fire.

use std::collections::HashMap;

use hookwright_model::{
    Decision, Event,
    event::{Step, Verdict},
    hook::Mode,
    matching::{Compiled, Explanation, HookSet, Subject},
    patch,
};

/// One entry for each hook, in the order that they run. `event` is as the chain left it.
///
/// A sync hook is explained on the data as patched up to its turn. Nothing is run, so this also serves for a stored
/// event, with the hooks as they are now.
pub fn explain(hooks: &HookSet, event: &Event, verdict: &Verdict, root: Option<&str>) -> Vec<Explanation> {
    // By name, for the workspace's hooks and for the global ones.
    let mut steps: [HashMap<&str, Vec<&Step>>; 2] = Default::default();
    for step in &verdict.chain {
        steps[usize::from(step.global)].entry(&step.hook).or_default().push(step);
    }
    let steps_of =
        |hook: &Compiled| steps[usize::from(hook.is_global())].get(hook.name()).map_or(&[][..], Vec::as_slice);
    let at_the_end = Subject::new(event, root);
    let mut earlier = verdict.original_data.as_ref().map(|data| Event { data: data.clone(), ..event.clone() });
    let (mut explanations, mut denied_by) = (Vec::new(), None);

    let patch_of = |hook: &Compiled| steps_of(hook).iter().find_map(|step| step.patch.as_deref());
    for stretch in hooks.iter().as_slice().split_inclusive(|hook| patch_of(hook).is_some()) {
        let at_its_turn = earlier.as_ref().map(|event| Subject::new(event, root));
        for hook in stretch {
            explanations.push(match hook.mode {
                Mode::Async => explain_async(hook, &at_the_end),
                Mode::Sync => {
                    let only_rechecked = steps_of(hook).first().is_some_and(|step| step.recheck);
                    let subject = at_its_turn.as_ref().filter(|_| !only_rechecked).unwrap_or(&at_the_end);
                    explain_sync(hook, subject, denied_by)
                }
            });
            let denial = steps_of(hook).iter().find(|step| step.decision == Some(Decision::Deny) && !step.recheck);
            denied_by = denied_by.or(denial.map(|step| step.hook.as_str()));
        }
        drop(at_its_turn);
        if let (Some(earlier), Some(operations)) = (&mut earlier, stretch.last().and_then(|hook| patch_of(hook)))
            && patch::replay(&mut earlier.data, operations).is_err()
        {
            // The hooks have been reordered since, so the final data is the best that is known.
            earlier.data = event.data.clone();
        }
    }
    explanations
}

fn explain_sync(hook: &Compiled, subject: &Subject<'_>, denied_by: Option<&str>) -> Explanation {
    match (hook.explain(subject), denied_by) {
        (explanation, Some(other)) if explanation.matched => {
            Explanation::missed(hook.name(), "chain", "no earlier deny", &format!("`{other}` denied the event first"))
        }
        (explanation, _) => explanation,
    }
}

fn explain_async(hook: &Compiled, subject: &Subject<'_>) -> Explanation {
    let explanation = hook.explain(subject);
    if explanation.matched && subject.event.decision == Decision::Deny && hook.declared.hook.when.denied != Some(true) {
        return Explanation::missed(hook.name(), "denied", "an event that is not denied, or `denied: true`", "deny");
    }
    explanation
}

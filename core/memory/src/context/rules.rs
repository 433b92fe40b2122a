//! Rules that pick a context's sources.

use std::cmp::{Ordering, Reverse};

use hookwright_model::{
    Error, Result,
    api::{
        check_name,
        memory::{ConditionOperator, ContextCondition, ContextRequest, ContextRule, ContextRules, RuleOutcome},
    },
};
use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::{
    Space,
    input::{UNPAGED, at_path, text_of},
};

pub const KIND: &str = "rule set";

/// What conditions and steps can read.
pub fn variables(request: &ContextRequest) -> Value {
    json!({"scope": request.scope_variables, "addVar": request.additional_variables, "input": {"text": request.input}})
}

/// A path may leave out `scope.` or `addVar.`.
pub fn variable<'a>(variables: &'a Value, path: &str) -> Option<&'a Value> {
    let path = if path == "input" { "input.text" } else { path };
    let mut found =
        [variables, &variables["scope"], &variables["addVar"]].into_iter().filter_map(|root| at_path(root, path));
    found.find(|value| !value.is_null())
}

fn pattern(value: &Value) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&text_of(value)).size_limit(1 << 20).build()
}

pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

pub fn holds(ContextCondition { operator, value, .. }: &ContextCondition, found: Option<&Value>) -> bool {
    use ConditionOperator::*;
    let Some(found) = found else { return matches!(operator, NotExists | Neq | NotIn | NotContains) };
    let contains = |whole: &Value, part: &Value| match whole {
        Value::Array(items) => items.contains(part),
        _ => text_of(whole).contains(&*text_of(part)),
    };
    let is_equal = found == value || order(found, value) == Some(Ordering::Equal);
    match operator {
        Exists | NotExists => *operator == Exists,
        Eq | Neq => is_equal == (*operator == Eq),
        In | NotIn => contains(value, found) == (*operator == In),
        Contains | NotContains => contains(found, value) == (*operator == Contains),
        StartsWith => text_of(found).starts_with(&*text_of(value)),
        EndsWith => text_of(found).ends_with(&*text_of(value)),
        Gt => order(found, value).is_some_and(Ordering::is_gt),
        Gte => order(found, value).is_some_and(Ordering::is_ge),
        Lt => order(found, value).is_some_and(Ordering::is_lt),
        Lte => order(found, value).is_some_and(Ordering::is_le),
        Matches => pattern(value).is_ok_and(|pattern| pattern.is_match(&text_of(found))),
    }
}

fn evaluate(sets: &[ContextRules], variables: &Value) -> RuleOutcome {
    let applies = |rule: &&ContextRule| {
        let mut results = rule.when.iter().map(|condition| holds(condition, variable(variables, &condition.field)));
        !rule.disabled
            && if rule.any && !rule.when.is_empty() { results.any(|holds| holds) } else { results.all(|holds| holds) }
    };
    let mut rules: Vec<&ContextRule> =
        sets.iter().filter(|set| !set.disabled).flat_map(|set| &set.rules).filter(applies).collect();
    rules.sort_by_key(|rule| Reverse(rule.priority));
    let gather = |list: fn(&ContextRule) -> &Vec<String>, without: &[String]| {
        let mut seen: std::collections::HashSet<&String> = without.iter().collect();
        rules.iter().flat_map(|rule| list(rule)).filter(|name| seen.insert(name)).cloned().collect::<Vec<_>>()
    };
    let forced_memories = gather(|rule| &rule.force, &[]);
    let excluded_memories = gather(|rule| &rule.exclude, &forced_memories);
    RuleOutcome {
        matched_rules: rules.iter().map(|rule| rule.name.clone()).collect(),
        included_memories: gather(|rule| &rule.include, &excluded_memories),
        excluded_memories,
        forced_memories,
    }
}

impl Space {
    pub async fn rule_sets(&self) -> Result<Vec<ContextRules>> {
        Ok(self.read().objects(KIND, UNPAGED).await?.items)
    }

    pub async fn rule_set(&self, name: &str) -> Result<ContextRules> {
        self.object(KIND, name).await
    }

    pub async fn put_rule_set(&self, name: &str, mut set: ContextRules) -> Result<ContextRules> {
        check_name("/name", name)?;
        set.name = name.into();
        for (index, rule) in set.rules.iter_mut().enumerate() {
            if rule.name.is_empty() {
                rule.name = format!("{name}#{}", index + 1);
            }
            for (at, condition) in
                rule.when.iter().enumerate().filter(|(_, c)| c.operator == ConditionOperator::Matches)
            {
                let pointer = format!("/rules/{index}/when/{at}/value");
                pattern(&condition.value).map_err(|error| Error::invalid(pointer, error.to_string()))?;
            }
        }
        self.put_object(KIND, name, &set).await.map(|()| set)
    }

    pub async fn delete_rule_set(&self, name: &str) -> Result<()> {
        self.delete_object(KIND, name).await
    }

    pub async fn evaluate_rules(&self, request: &ContextRequest) -> Result<RuleOutcome> {
        let mut sets = self.rule_sets().await?;
        sets.reverse();
        if let Some(names) = &request.rule_engine_ids {
            if let Some(unknown) = names.iter().find(|name| sets.iter().all(|set| set.name != **name)) {
                return Err(Error::not_found(KIND, hookwright_model::text::clip(unknown, 100)));
            }
            sets.retain(|set| names.contains(&set.name));
        }
        Ok(evaluate(&sets, &variables(request)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn force_outranks_exclude_which_outranks_include() {
        let when = |operator: &str, value: Value| json!([{"field": "phase", "operator": operator, "value": value}]);
        let rules = json!({"rules": [
            {"name": "a", "when": when("in", json!([1, 2])), "include": ["A", "B"]},
            {"name": "b", "when": when("gte", json!(2.0)), "exclude": ["B", "C"], "priority": 5},
            {"name": "c", "force": ["C"]},
            {"name": "never", "when": when("not_exists", Value::Null), "include": ["D"]},
        ]});
        let outcome = evaluate(&[serde_json::from_value(rules).unwrap()], &json!({"addVar": {"phase": 2}}));
        assert_eq!(outcome.matched_rules, ["b", "a", "c"]);
        assert_eq!(
            [outcome.included_memories, outcome.excluded_memories, outcome.forced_memories],
            [["A"], ["B"], ["C"]]
        );
    }
}

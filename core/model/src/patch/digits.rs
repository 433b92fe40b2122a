//! JavaScript rounds integers above 2^53, so a script that hands data back would change ids that it never touched.

use serde_json::Value;

/// Where a patch sets a number to the rounded form of what is there, makes it the exact one again.
pub fn restore_digits(patch: &mut Value, data: &Value) {
    let Value::Array(operations) = patch else { return restore(patch, data) };
    for operation in operations {
        let there = operation["path"].as_str().and_then(|path| data.pointer(path));
        if let (Some(value), Some(there)) = (operation.get_mut("value"), there) {
            restore(value, there);
        }
    }
}

fn restore(new: &mut Value, old: &Value) {
    match (new, old) {
        (Value::Number(new), Value::Number(old)) if new.as_f64() == old.as_f64() => new.clone_from(old),
        (Value::Array(new), Value::Array(old)) => new.iter_mut().zip(old).for_each(|(new, old)| restore(new, old)),
        (Value::Object(new), Value::Object(_)) => new.iter_mut().for_each(|(key, new)| restore(new, &old[key])),
        _ => {}
    }
}

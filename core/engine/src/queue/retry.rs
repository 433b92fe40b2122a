//! Whether, and when, a failed run tries again.

use std::time::Duration;

use hookwright_model::Hook;
use hookwright_store::{Ending, RunRow};

use crate::actions::Again;

/// For runs with no limit on their attempts.
const KEEP_TRYING: Duration = Duration::from_secs(24 * 3600);
/// Doubling stops here, or at the hook's own backoff if that is longer.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

pub fn ending(hook: &Hook, row: &RunRow, again: Again) -> Ending {
    let at_least = match again {
        Again::Never => return Ending::Failed,
        Again::Freely => return Ending::Interrupted,
        Again::ByPolicy => Duration::ZERO,
        Again::After(wait) => wait.min(KEEP_TRYING),
    };
    let spent = match row.run.max_attempts {
        Some(most) => row.failures + 1 >= most,
        None => row.trying_since + KEEP_TRYING <= hookwright_store::now(),
    };
    if spent || row.nested {
        return Ending::Failed;
    }
    let first = hook.retry.as_ref().and_then(|retry| retry.backoff).map_or(Duration::from_secs(1), |span| span.0);
    let wait = first.saturating_mul(1 << row.failures.min(30)).min(LONGEST_WAIT.max(first));
    // Runs that failed together should not all come back together.
    Ending::Retry(wait.mul_f64(1.0 + 0.2 * fastrand::f64()).max(at_least))
}

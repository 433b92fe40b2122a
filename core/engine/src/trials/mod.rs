//! Trying hooks that are not in force: a draft on stored history, and a hook on its own tests.

mod backtest;
mod draft;
mod hook_tests;

pub use draft::Draft;
pub use hook_tests::TestResult;

//! The benchmark: each figure beside its peer's, in one run. `tests/bench/run [ROW...]` builds and starts it.
//!
//! docs/performance.md describes the rows. `BENCH_SECONDS` and `BENCH_ROUNDS` shorten a run while tuning.

mod adapter;
mod agent_loop;
mod guards;
mod idle;
mod lists;
mod load;
mod nodes;
mod pushes;
mod vectors;

use std::sync::Mutex;

const ROWS: &[(&str, fn())] = &[
    ("1", pushes::stored_on_sqlite),
    ("2", pushes::stored_on_postgres),
    ("3", pushes::run_to_the_end),
    ("4", guards::regexes),
    ("5", guards::dry_run_latency),
    ("6", guards::a_thousand_regexes),
    ("7", guards::one_script),
    ("8", adapter::whole_process),
    ("9", pushes::kept_alive_block),
    ("10", guards::shell_rules),
    ("11", lists::on_sqlite),
    ("11", lists::on_postgres),
    ("12", vectors::exact_top_ten),
    ("13", pushes::memory),
    ("14", idle::large_workspace),
    ("loop", agent_loop::own_cost),
    ("nodes", nodes::on_one_postgres),
];

/// The most memory that a server has used in each row so far, in MB.
static PEAKS: Mutex<Vec<(&str, f64)>> = Mutex::new(Vec::new());

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    println!("| Row | Hookwright | Beside | Ratio | Target | |\n|---|---|---|---|---|---|");
    for (_, row) in ROWS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|each| each == name)) {
        row();
    }
}

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of alternating rounds.
fn side_by_side(mut ours: impl FnMut() -> f64, mut theirs: impl FnMut() -> f64) -> (f64, f64) {
    let (ours, theirs) = (0..setting("BENCH_ROUNDS", 3)).map(|_| (ours(), theirs())).unzip();
    (median(ours), median(theirs))
}

fn report(row: &str, ours: &str, beside: &str, ratio: &str, target: &str, met: bool) {
    println!("| {row} | {ours} | {beside} | {ratio} | {target} | {} |", if met { "met" } else { "MISSED" });
}

fn report_rates(row: &str, (ours, theirs): (f64, f64), peer: &str, target: f64) {
    let (ratio, beside) = (ours / theirs, format!("{peer} {theirs:.0}/s"));
    report(row, &format!("{ours:.0}/s"), &beside, &format!("{ratio:.2}x"), &format!("{target}x"), ratio >= target);
}

/// Times are in seconds, and `target` is how many times faster ours should be.
fn report_times(row: &str, (ours, theirs): (f64, f64), peer: &str, target: f64) {
    let shown = |seconds: f64| format!("{:.3} ms", seconds * 1e3);
    let (ratio, beside) = (theirs / ours, format!("{peer} {}", shown(theirs)));
    report(row, &shown(ours), &beside, &format!("{ratio:.2}x"), &format!("{target}x"), ratio >= target);
}

/// Notes the peak resident memory of a server and its process helper.
fn note_peak(row: &'static str, server: &hookwright_tests::Server) {
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).expect("a running server").flatten();
    let children: String = threads.map(|thread| read(format!("{}/children", thread.path().display()))).collect();
    let own = server.pid().to_string();
    let peaks = children.split_whitespace().chain([own.as_str()]).filter_map(|pid| {
        let status = read(format!("/proc/{pid}/status"));
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok())
    });
    PEAKS.lock().unwrap().push((row, peaks.sum::<f64>() * 1024.0 / 1e6));
}

//! Real children under a real helper.

use std::{env, fs, path::Path, time::Duration};

use hookwright_exec::process::{self, Class, Command, Exit, Supervisor};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;

macro_rules! run_each {
    ($($test:ident),* $(,)?) => {$(
        let folder = tempfile::tempdir().unwrap();
        let supervisor = Supervisor::start(4, &folder.path().join("lock")).await.unwrap();
        let test = $test(Bench { supervisor, folder: folder.path() });
        tokio::time::timeout(Duration::from_secs(120), test).await.expect(stringify!($test));
        println!("test {} ... ok", stringify!($test));
    )*};
}

fn main() {
    if env::args().nth(1).as_deref() == Some(process::HELPER_ARGUMENT) {
        process::supervise();
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        run_each!(
            input_output_and_status,
            a_program_that_cannot_start_says_why,
            many_quick_children_all_report,
            a_timeout_ends_endless_output,
            cancelling_ends_a_group_that_ignores_term,
            background_processes_end_with_their_leader,
            sync_hooks_have_room_when_async_work_is_full,
            a_lapsed_lease_kills_and_holds_back,
            a_long_lived_child_talks_until_stopped,
        );
        if cfg!(target_os = "linux") {
            run_each!(a_dead_helper_is_replaced_and_its_children_ended);
        }
    });
}

struct Bench<'a> {
    supervisor: Supervisor,
    folder: &'a Path,
}

impl Bench<'_> {
    fn shell(&self, line: &str) -> Command {
        let (args, timeout) = (vec!["-c".into(), line.into()], Duration::from_secs(600));
        Command { program: "sh".into(), args, cwd: self.folder.into(), timeout, ..Command::default() }
    }

    async fn run(&self, command: Command) -> (Exit, String) {
        self.run_and(command, |_| {}).await
    }

    /// Calls `react` at the first output.
    async fn run_and(&self, command: Command, react: impl FnOnce(&CancellationToken) + Send) -> (Exit, String) {
        let (cancel, mut output, mut react) = (CancellationToken::new(), String::new(), Some(react));
        let mut sink = |_, bytes: &[u8]| {
            output.push_str(&String::from_utf8_lossy(bytes));
            if let Some(react) = react.take() {
                react(&cancel);
            }
        };
        let exit = self.supervisor.run(command, &mut sink, &cancel).await;
        (exit, output.trim().to_owned())
    }
}

fn assert_dead(pid: &str) {
    assert!(pid.parse::<u32>().is_ok(), "{pid}");
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    assert!(matches!(state.trim_ascii().first(), None | Some(b'Z')), "{pid} is alive");
}

async fn input_output_and_status(bench: Bench<'_>) {
    let large = |line| Command { stdin: vec![b'x'; 5_000_000].into(), ..bench.shell(line) };
    assert_eq!(bench.run(large("cat")).await.1.len(), 5_000_000);
    assert_eq!(bench.run(large("echo no >&2; exit 3")).await, (Exit::Code(3), "no".into()));
    assert_eq!(bench.run(bench.shell("kill -TERM $$")).await.0, Exit::Signal(15));
    let command = Command { env: vec![("A".into(), "b".into())], ..bench.shell("echo $A$CARGO_MANIFEST_DIR") };
    assert_eq!(bench.run(command).await.1, "b");
}

async fn a_program_that_cannot_start_says_why(bench: Bench<'_>) {
    fs::write(bench.folder.join("plain"), "").unwrap();
    let cases = [
        (Command { program: "no-such-program".into(), ..bench.shell("") }, "was not found"),
        (Command { program: "./plain".into(), ..bench.shell("") }, "chmod"),
        (Command { cwd: bench.folder.join("gone"), ..bench.shell("") }, "no folder"),
        (bench.shell(&"x".repeat(5_000_000)), "too long"),
        (bench.shell("\0"), "nul byte"),
    ];
    for (command, expected) in cases {
        let exit = bench.run(command).await.0.to_string();
        assert!(exit.starts_with("could not start") && exit.contains(expected), "{exit}");
    }
}

async fn many_quick_children_all_report(bench: Bench<'_>) {
    let runs = (0..500).map(|n| bench.run(bench.shell(&format!("echo {n}"))));
    for (n, outcome) in futures_util::future::join_all(runs).await.into_iter().enumerate() {
        assert_eq!(outcome, (Exit::Code(0), n.to_string()));
    }
}

async fn a_timeout_ends_endless_output(bench: Bench<'_>) {
    let command = Command { timeout: Duration::from_millis(200), ..bench.shell("yes") };
    assert_eq!(bench.supervisor.run(command, &mut |_, _| {}, &CancellationToken::new()).await, Exit::TimedOut);
}

async fn cancelling_ends_a_group_that_ignores_term(bench: Bench<'_>) {
    let command = bench.shell("trap '' TERM; sleep 600 & echo $!; wait");
    let (exit, pid) = bench.run_and(command, CancellationToken::cancel).await;
    assert_eq!(exit, Exit::Cancelled);
    assert_dead(&pid);
}

async fn background_processes_end_with_their_leader(bench: Bench<'_>) {
    let (exit, pid) = bench.run(bench.shell("sleep 600 & echo $!")).await;
    assert_eq!(exit, Exit::Code(0));
    assert_dead(&pid);
}

async fn sync_hooks_have_room_when_async_work_is_full(bench: Bench<'_>) {
    let waiting = (0..8).map(|_| bench.run(bench.shell("until [ -e go ]; do sleep 0.05; done")));
    let sync = bench.run(Command { class: Class::Sync, ..bench.shell("touch go") });
    let (_, (exit, _)) = tokio::join!(biased; futures_util::future::join_all(waiting), sync);
    assert_eq!(exit, Exit::Code(0));
}

async fn a_lapsed_lease_kills_and_holds_back(bench: Bench<'_>) {
    let lapse = |_: &_| bench.supervisor.renew_lease(Duration::from_millis(10));
    let (exit, pid) = bench.run_and(bench.shell("sleep 600 & echo $!; wait"), lapse).await;
    assert_eq!(exit, Exit::Lost);
    assert_dead(&pid);
    assert_eq!(bench.run(bench.shell("echo ran")).await, (Exit::Lost, String::new()));
    bench.supervisor.renew_lease(Duration::from_secs(600));
    while bench.run(bench.shell("true")).await.0 != Exit::Code(0) {}
}

async fn a_long_lived_child_talks_until_stopped(bench: Bench<'_>) {
    let (child, mut pipes) = bench.supervisor.spawn(&bench.shell("exec cat")).await.unwrap();
    pipes.stdin.write_all(b"hello\n").await.unwrap();
    let mut lines = BufReader::new(pipes.stdout).lines();
    assert_eq!(lines.next_line().await.unwrap().as_deref(), Some("hello"));
    assert_eq!(child.stop().await, Exit::Signal(15));
}

async fn a_dead_helper_is_replaced_and_its_children_ended(bench: Bench<'_>) {
    let helper = Pid::from_raw(bench.run(bench.shell("echo $PPID")).await.1.parse().unwrap()).unwrap();
    let kill = |_: &_| kill_process(helper, Signal::KILL).unwrap();
    let (exit, pid) = bench.run_and(bench.shell("sleep 600 & echo $!; wait"), kill).await;
    assert_eq!(exit, Exit::Lost);
    assert_dead(&pid);
    assert_eq!(bench.run(bench.shell("echo again")).await, (Exit::Code(0), "again".into()));
}

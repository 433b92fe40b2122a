//! Starting, and doing nothing, with a large workspace watched.

use std::time::{Duration, Instant};

use hookwright_tests::{Db, Server, json, wait_until};

use crate::report;

const IDLE: Duration = Duration::from_secs(10);

pub fn large_workspace() {
    let hook = json!({"when": {"type": "fileUpdated"}, "then": {"type": "runCommand", "command": "true"}});
    let setup = Server::build(Db::Sqlite).file(".hookwright/hooks/saved.json", hook.to_string());
    for index in 0..100_000 {
        setup.sandbox.write(format!("part{}/folder{}/file{index}.txt", index / 1000, index / 20), "");
    }
    let began = Instant::now();
    let server = setup.start();
    let ready = || server.request("GET", "/readyz").send().status == 200;
    wait_until("readiness", ready);
    server.write("part99/folder4999/file99999.txt", "changed");
    wait_until("the save's event", || !server.items("/v1/events?type=file.updated").is_empty());
    let seconds = began.elapsed().as_secs_f64();
    report("14 (start to first event)", &format!("{seconds:.2} s"), "", "", "1 s", seconds < 1.0);

    let spent = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).unwrap().flatten();
        let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
        stats.filter_map(|stat| stat.split(' ').next()?.parse::<f64>().ok()).sum::<f64>() / 1e9
    };
    // Threads that the start needed end after ten seconds, and would take their time off the count.
    std::thread::sleep(Duration::from_secs(12));
    let before = spent();
    std::thread::sleep(IDLE);
    let percent = (spent() - before) / IDLE.as_secs_f64() * 100.0;
    report("14 (idle)", &format!("{percent:.3}% of a core"), "", "", "under 0.1%", percent < 0.1);
}

//! The README's first commands, run as they are written.

use hookwright_tests::*;

#[test]
fn the_first_screen_ends_in_a_finished_run() {
    let blocks = code_blocks("README.md", "sh");
    let commands: Vec<_> = blocks[0].lines().map(|line| line.split('#').next().unwrap().trim()).collect();
    // The binary under test stands in for the installed one, and listens on a free port.
    assert_eq!(commands, ["cargo install --locked --path api", "hookwright serve"]);
    let server = Server::build(Db::Sqlite).without_env("HOOKWRIGHT_SECRET_KEY").start();

    let shown = Output::of(server.sandbox().program("sh").args(["-ec", &blocks[1]]), "").ok();
    assert_has(shown, "hello succeeded");
    assert_eq!(server.get("/v1/stats", 200)["runs"]["succeeded"], 1);
}

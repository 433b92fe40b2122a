//! The release archive and the Debian package.

use hookwright_tests::*;

#[test]
fn the_archive_and_the_package_hold_a_working_install() {
    if !have("dpkg-shlibdeps") {
        return;
    }
    let sandbox = Sandbox::new();
    let mut release = sandbox.program(repository("packaging/release"));
    let built = Output::of(release.arg("dist").env("HOOKWRIGHT_BIN", binary()), "").ok();
    let (archive, package) = built.trim().split_once('\n').unwrap();
    Output::of(sandbox.program("dpkg-deb").args(["--extract", package, "."]), "").ok();
    std::fs::create_dir(sandbox.workspace.join("usr/local")).unwrap();
    Output::of(sandbox.program("tar").args(["-xzf", archive, "-C", "usr/local", "--strip-components", "1"]), "").ok();

    for prefix in ["usr", "usr/local"] {
        let mut installed = sandbox.program(sandbox.workspace.join(prefix).join("bin/hookwright"));
        assert_has(Output::of(installed.args(["hooks", "events"]), "").ok(), "git.push");
        let unit = sandbox.read(format!("{prefix}/lib/systemd/system/hookwright.service"));
        assert_has(unit, &format!("ExecStart=/{prefix}/bin/hookwright serve"));
        assert_has(sandbox.read(format!("{prefix}/share/bash-completion/completions/hookwright")), "serve");
    }
}

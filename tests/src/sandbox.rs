//! A temporary home and workspace, and commands that see nothing else.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// The binary under test.
pub fn binary() -> PathBuf {
    let built = || crate::repository("target/debug/hookwright");
    let path = std::env::var_os("HOOKWRIGHT_BIN").map_or_else(built, PathBuf::from);
    path.canonicalize().expect("run `cargo build` first, or set HOOKWRIGHT_BIN")
}

pub struct Sandbox {
    /// Holds the other folders. A good place for files that belong to no workspace.
    pub root: PathBuf,
    pub home: PathBuf,
    /// Where commands run. Its name, and so the default workspace's, is `app`.
    pub workspace: PathBuf,
    /// The global config folder.
    pub config: PathBuf,
    /// The default data folder.
    pub data: PathBuf,
    _folder: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("hookwright-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, workspace) = (root.join("home"), root.join("app"));
        let (config, data) = (home.join(".config/hookwright"), home.join(".local/share/hookwright"));
        for folder in [&workspace, &config] {
            fs::create_dir_all(folder).unwrap();
        }
        Self { root, home, workspace, config, data, _folder: folder }
    }

    /// Writes a file, relative to the workspace unless the path is absolute. One that starts `#!` is executable.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        path
    }

    /// A file's text, or nothing if it is not there yet.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.workspace.join(path)).unwrap_or_default()).into_owned()
    }

    /// Any program, in the workspace, with a clean environment and `hookwright` on its `PATH`.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(&self.workspace).env_clear().env("PATH", path).env("HOME", &self.home);
        command
    }

    /// `hookwright` with these arguments, to adjust and then give to [`Output::of`].
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(args);
        command
    }

    pub fn cli(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args), "")
    }

    pub fn cli_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of(&mut self.command(args), input)
    }
}

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A command may end without reading its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Asserts success and gives standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts success and parses standard output.
    #[track_caller]
    pub fn json(self) -> Value {
        let text = self.ok();
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
    }

    /// Asserts a non-zero exit that is not a panic, and gives standard output followed by standard error.
    #[track_caller]
    pub fn fails(self) -> String {
        assert!(!matches!(self.code, None | Some(0 | 101)), "expected a refusal: {self:?}");
        self.stdout + &self.stderr
    }
}

//! `hookwright service`: has the user's own service manager keep the server running.

use std::{fs, path::PathBuf, process::Command};

use clap::Subcommand;
use hookwright_model::{Error, Result};

use crate::{
    cli::usage,
    config::{config_dir, file_error, variable},
};

const MAC: bool = cfg!(target_os = "macos");
const UNIT: &str = "hookwright.service";
const LABEL: &str = "dev.hookwright.server";

/// What the server needs in order to find the same files and programs as this shell. No secret is among them.
const KEPT: [&str; 5] = ["PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HOOKWRIGHT_DATA", "HOOKWRIGHT_LISTEN"];

#[derive(Subcommand)]
pub enum Service {
    /// Start the server now and at every login, with systemd or launchd. Its settings come from config.toml.
    Install {
        /// Print the service's file and change nothing.
        #[arg(long)]
        print: bool,
    },
    /// Stop the server and remove the service. Its data stays.
    Uninstall,
}

impl Service {
    pub fn run(self) -> Result<()> {
        let file = file()?;
        let failed = |error| file_error(&file, error);
        let domain = format!("gui/{}", rustix::process::getuid().as_raw());
        let stop = || match MAC {
            true => manage(&["bootout", &format!("{domain}/{LABEL}")]),
            false => manage(&["--user", "disable", "--now", UNIT]),
        };
        match self {
            Self::Install { print: true } => say!("{}", definition()?.trim_end()),
            Self::Install { print: false } => {
                fs::create_dir_all(file.parent().unwrap_or(&file)).map_err(failed)?;
                fs::write(&file, definition()?).map_err(failed)?;
                say!("Wrote {}", file.display());
                if MAC {
                    // It fails when there is no earlier copy to replace.
                    let _ = stop();
                    manage(&["bootstrap", &domain, &file.to_string_lossy()])?;
                } else {
                    manage(&["--user", "daemon-reload"])?;
                    manage(&["--user", "enable", UNIT])?;
                    manage(&["--user", "restart", UNIT])?;
                }
                let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
                for name in names.filter(|name| name.starts_with("HOOKWRIGHT_") && !KEPT.contains(&name.as_str())) {
                    say!(
                        "The service does not get {name}. If the server needs it, set it in config.toml or the service."
                    );
                }
                say!("The server starts now and at every login. Check it with `hookwright doctor`.");
            }
            Self::Uninstall if !file.exists() => say!("No service is installed."),
            Self::Uninstall => {
                let stopped = stop();
                fs::remove_file(&file).map_err(failed)?;
                say!("Removed {}", file.display());
                stopped?;
            }
        }
        Ok(())
    }
}

fn file() -> Result<PathBuf> {
    Ok(match MAC {
        true => etcetera::home_dir().map_err(Error::internal)?.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        false => config_dir()?.with_file_name("systemd/user").join(UNIT),
    })
}

fn manage(args: &[&str]) -> Result<()> {
    let program = if MAC { "launchctl" } else { "systemctl" };
    let why = match Command::new(program).args(args).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(usage(format!(
        "`{program} {}` failed: {why}. Without a service manager, run `hookwright serve` yourself",
        args.join(" ")
    )))
}

fn definition() -> Result<String> {
    let text = |path: std::io::Result<PathBuf>| path.map(|path| path.display().to_string()).map_err(Error::internal);
    let (program, folder) = (text(std::env::current_exe())?, text(std::env::current_dir())?);
    let env: Vec<_> = KEPT.into_iter().filter_map(|name| Some((name, variable(name)?))).collect();
    if env.iter().map(|(_, value)| value).chain([&program, &folder]).any(|value| value.contains(char::is_control)) {
        return Err(usage(format!(
            "a service cannot have a control character in its folder, its program or {}",
            KEPT.join(", ")
        )));
    }
    Ok(if MAC { plist(&program, &folder, &env) } else { unit(&program, &folder, &env) })
}

fn unit(program: &str, folder: &str, env: &[(&str, String)]) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"));
    let env: String =
        env.iter().map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}")))).collect();
    // `KillMode=mixed` lets the server end its own runs first.
    format!(
        "[Unit]\nDescription=Hookwright\n\n[Service]\nExecStart={} serve\nWorkingDirectory=-{}\n{env}\
         Restart=always\nRestartSec=3\nKillMode=mixed\n\n[Install]\nWantedBy=default.target\n",
        quoted(program),
        folder.replace('%', "%%"),
    )
}

fn plist(program: &str, folder: &str, env: &[(&str, String)]) -> String {
    let string = |text: &str| format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;"));
    let env: String = env.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{}<string>serve</string></array>
  <key>WorkingDirectory</key>{}
  <key>EnvironmentVariables</key><dict>{env}</dict>
  <key>KeepAlive</key><true/>
</dict></plist>
"#,
        string(program),
        string(folder),
    )
}

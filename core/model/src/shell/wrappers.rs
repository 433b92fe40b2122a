//! The programs that run another program, and how each reads its own arguments first.

use super::arguments::{self, Arg, Options, Scan};
use super::expand::Value;

/// What a wrapper does with the arguments after its own.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rest {
    #[default]
    Command,
    /// `name=value` pairs, then a command.
    Environment,
    /// Joins them and gives them to a shell.
    Script,
    /// A command that also takes standard input as arguments.
    Input,
    /// The command is whatever follows `--`.
    AfterDashes,
    /// Each is a script of its own.
    Scripts,
    /// A command whose program may have a version, as in `npm@10`.
    Package,
    /// As GNU `parallel` does.
    Jobs,
    Nothing,
}

/// Lists of options are separated by spaces.
#[derive(Clone, Copy, Default)]
pub struct Wrapper {
    pub options: Options,
    /// How many operands come before the command, such as the duration of `timeout`.
    pub operands: usize,
    pub rest: Rest,
    /// Options with which it runs nothing.
    pub inert: &'static str,
    /// Options whose value is a script.
    pub script: &'static str,
    /// Options with which it starts a shell.
    pub shell: &'static str,
    /// Options with which the operands are the command itself, with nothing before it and no shell.
    pub direct: &'static str,
    /// With no command it starts a shell, which reads standard input.
    pub bare_shell: bool,
}

fn takes(valued: &'static str) -> Wrapper {
    Wrapper { options: Options { valued, ..Options::default() }, ..Wrapper::default() }
}

/// The wrapper that this command is, and how many of its arguments are subcommands that lead to it.
pub fn find(program: &str, args: &[Value]) -> Option<(Wrapper, usize)> {
    if let Some(wrapper) = by_program(program) {
        return Some((wrapper, 0));
    }
    let operands = Scan::new(args, arguments::options(program, "")).filter_map(|arg| match arg {
        Arg::Operand(at) => Some(at),
        Arg::Option(..) => None,
    });
    let mut group = "";
    for at in operands.take(2) {
        let word = args[at].text.as_str();
        if let Some(wrapper) = by_subcommand(program, group, word) {
            return Some((wrapper, at + 1));
        }
        group = word;
    }
    None
}

fn by_program(program: &str) -> Option<Wrapper> {
    Some(match program {
        "nohup" | "setsid" | "builtin" | "busybox" | "toybox" | "unbuffer" | "chronic" | "noglob" | "nocorrect"
        | "fakeroot" | "eatmydata" | "valgrind" | "firejail" | "torsocks" | "catchsegv" | "tini" | "dumb-init"
        | "winpty" | "rlwrap" | "ifne" | "shx" | "prlimit" | "numactl" | "dbus-run-session" | "systemd-inhibit" => {
            takes("")
        }
        "arch" => {
            Wrapper { options: Options { valued: "-arch -d -e", single_dash: true, ..Options::default() }, ..takes("") }
        }
        "cpulimit" => takes("-l --limit -p --pid -e --exe"),
        "setpriv" => takes("--reuid --regid --groups --inh-caps"),
        "wsl" => takes("-d --distribution -u --user --cd"),
        "env-cmd" => takes("-f --file -e --environments -r --rc-file"),
        "watchexec" => Wrapper {
            rest: Rest::Script,
            ..takes("-e --exts -w --watch -f --filter -i --ignore -d --debounce -s --signal")
        },
        "hyperfine" => Wrapper {
            rest: Rest::Scripts,
            script: "-p --prepare -s --setup -c --cleanup",
            ..takes("-p --prepare -s --setup -c --cleanup -w --warmup -r --runs -n --command-name")
        },
        "concurrently" => {
            Wrapper { rest: Rest::Scripts, ..takes("-n --names -c --prefix-colors -p --prefix -s --success -m") }
        }
        "at" | "batch" => Wrapper { rest: Rest::Nothing, inert: "-l -d -r -c -f", bare_shell: true, ..takes("-q -t") },
        "sudo" => Wrapper {
            rest: Rest::Environment,
            inert: "-l --list -e --edit -v --validate -V -K",
            shell: "-s --shell -i --login",
            ..takes(
                "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type \
                 -T --command-timeout -U --other-user",
            )
        },
        "doas" => Wrapper { inert: "-C -L", shell: "-s", ..takes("-u -a -C") },
        "pkexec" | "run0" => takes("-u --user -g --group -D --chdir"),
        "su" | "sg" => Wrapper {
            rest: Rest::Nothing,
            script: "-c --command --session-command",
            bare_shell: true,
            ..takes("-c --command --session-command -s --shell -g --group -G --supp-group -w")
        },
        "runuser" => Wrapper {
            operands: 1,
            script: "-c --command",
            direct: "-u --user",
            ..takes("-c --command -u --user -s --shell -g --group -G --supp-group")
        },
        "env" | "genv" | "cross-env" => Wrapper {
            rest: Rest::Environment,
            script: "-S --split-string",
            ..takes("-u --unset -C --chdir -S --split-string -P -a --argv0")
        },
        "command" => Wrapper { inert: "-v -V", ..takes("") },
        "exec" => takes("-a"),
        "time" | "gtime" => Wrapper { rest: Rest::Environment, ..takes("-f --format -o --output") },
        "timeout" | "gtimeout" => Wrapper { operands: 1, ..takes("-k --kill-after -s --signal") },
        "nice" => takes("-n --adjustment"),
        "ionice" => Wrapper { inert: "-p --pid -P -u", ..takes("-c --class -n --classdata") },
        "chrt" | "taskset" => Wrapper { operands: 1, inert: "-p --pid", ..takes("") },
        "stdbuf" | "gstdbuf" => takes("-i --input -o --output -e --error"),
        "caffeinate" => takes("-t -w"),
        "chroot" => Wrapper { operands: 1, bare_shell: true, ..takes("--userspec --groups") },
        "gosu" | "su-exec" | "setuidgid" | "faketime" | "envdir" | "setarch" => Wrapper { operands: 1, ..takes("") },
        "flock" => Wrapper {
            operands: 1,
            script: "-c --command",
            ..takes("-c --command -w --wait --timeout -E --conflict-exit-code")
        },
        "unshare" => takes("-S --setuid -G --setgid -R --root -w --wd"),
        "nsenter" => takes("-t --target -S --setuid -G --setgid"),
        "systemd-run" => takes("-u --unit -p --property -E --setenv -M --machine --uid --gid --working-directory"),
        "strace" | "ltrace" => takes("-e -o -p -s -u -E -P -a -b -I -O -S -X --output"),
        "proxychains" | "proxychains4" => takes("-f"),
        "sshpass" => takes("-p -f -d -P"),
        "xvfb-run" => takes("-n --server-num -s --server-args -f --auth-file -e --error-file -p -w --wait"),
        "screen" => takes("-S -c -t -h -T -p -r -x -X"),
        "nodemon" => Wrapper { rest: Rest::Nothing, script: "-x --exec", ..takes("-x --exec") },
        "dotenv" => takes("-e -f -v"),
        "entr" => Wrapper { rest: Rest::Environment, shell: "-s", ..takes("") },
        "watch" => Wrapper { rest: Rest::Script, direct: "-x --exec", ..takes("-n --interval -q --equexit") },
        "script" => Wrapper { operands: 1, script: "-c --command", ..takes("-c --command -E -I -O -B -T -m -o") },
        "nix-shell" => Wrapper { rest: Rest::Nothing, script: "--run --command", ..takes("--run --command") },
        "npx" | "bunx" | "pnpx" | "uvx" | "corepack" => package_runner(),
        "xargs" | "gxargs" => Wrapper {
            rest: Rest::Input,
            options: Options {
                valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -R -s --max-chars -S \
                         --process-slot-var",
                attached: "-e -i -l",
                ..Options::default()
            },
            ..Wrapper::default()
        },
        "parallel" => Wrapper {
            rest: Rest::Jobs,
            inert: "--dry-run",
            ..takes(
                "-j --jobs -P -n --max-args -N -L -I -a --arg-file -d --delimiter -C --colsep -S --sshlogin --joblog \
                 --results --timeout --delay --retries --halt --tmpdir --workdir",
            )
        },
        "ssh" => Wrapper {
            operands: 1,
            rest: Rest::Script,
            inert: "-G -V -N",
            bare_shell: true,
            ..takes("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w")
        },
        _ => return None,
    })
}

fn package_runner() -> Wrapper {
    Wrapper {
        rest: Rest::Package,
        script: "-c --call",
        ..takes("-c --call -p --package -w --workspace --from --with --python")
    }
}

fn by_subcommand(program: &str, group: &str, subcommand: &str) -> Option<Wrapper> {
    Some(match (program, group, subcommand) {
        ("npm" | "pnpm" | "yarn" | "bun", "", "exec" | "dlx" | "x") => package_runner(),
        ("bundle" | "asdf" | "rbenv" | "pyenv" | "nodenv", "", "exec")
        | ("poetry" | "pipenv" | "pdm" | "pipx" | "hatch" | "rye" | "pixi" | "devbox", "", "run") => takes(""),
        ("uv", "", "run") => takes("--with -p --python --project --directory --package --extra --group --env-file"),
        ("conda" | "mamba" | "micromamba", "", "run") => takes("-n --name -p --prefix --cwd"),
        ("direnv" | "nvm", "", "exec") | ("rustup", "", "run") => Wrapper { operands: 1, ..takes("") },
        ("mise" | "aws-vault" | "chamber" | "lxc" | "incus", "", "exec" | "x")
        | ("op" | "doppler" | "dotenvx" | "infisical", "", "run") => Wrapper { rest: Rest::AfterDashes, ..takes("") },
        ("fnm", "", "exec") => takes("--using"),
        ("lerna", "", "exec") => Wrapper { rest: Rest::Script, ..takes("--scope --ignore --concurrency") },
        ("perf", "", "stat" | "record") => takes("-e --event -o --output -p --pid -F --freq -r --repeat"),
        ("ip", "netns", "exec") => Wrapper { operands: 1, ..takes("") },
        ("vagrant", "", "ssh") | ("gcloud", "compute", "ssh") => {
            Wrapper { rest: Rest::Nothing, script: "-c --command", ..takes("-c --command") }
        }
        ("volta", "", "run") => takes("--node --npm --pnpm --yarn --env"),
        ("tmux", "", "new" | "new-session" | "new-window" | "split-window") => {
            Wrapper { rest: Rest::Script, ..takes("-s -n -c -t -e -x -y -l -F") }
        }
        ("git", "submodule", "foreach") => Wrapper { rest: Rest::Script, ..takes("") },
        ("git", "bisect", "run") => takes(""),
        ("git", "", "rebase") => Wrapper { rest: Rest::Nothing, script: "-x --exec", ..takes("-x --exec") },
        ("docker" | "podman" | "nerdctl" | "docker-compose", "" | "compose" | "container", "exec" | "run") => Wrapper {
            operands: 1,
            ..takes(
                "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net \
                 --entrypoint --platform -m --memory --cpus -l --label -h --hostname --add-host --cap-add --cap-drop \
                 --device --gpus --restart --pull --tmpfs --volumes-from --security-opt --shm-size --ulimit --index",
            )
        },
        ("kubectl" | "oc", "", "exec") => {
            Wrapper { operands: 1, ..takes("-c --container -n --namespace --context --kubeconfig") }
        }
        _ => return None,
    })
}

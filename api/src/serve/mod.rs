//! `hookwright serve`: opens the engine, listens, and shuts down in order.
//!
//! The engine's own tasks run on the main runtime. Each HTTP worker is a thread with a runtime of its own.

mod options;

use std::{
    io::IsTerminal,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    time::Duration,
};

use hookwright_engine::{Engine, Settings, Started};
use hookwright_model::{Error, Result};
pub use options::Flags;
use options::Options;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::{
    cli::usage,
    config::{self, Config, LocalServer, LogFormat},
    http::{self, Surface},
};

pub fn run(flags: Flags) -> Result<()> {
    let options = flags.over(Config::load()?)?;
    start_logging(&options)?;
    // Every connection and every child's pipe is a file, and the usual soft limit is only 1024.
    let most = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: most.map(|most| most.min(65_536)), maximum: most });
    // The HTTP workers and the children need cores too, and on a small machine more threads only wake each other.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.map_err(Error::internal)?;
    let outcome = runtime.block_on(serve(options));
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

async fn serve(options: Options) -> Result<()> {
    // Binding comes first, so that a taken port leaves the database untouched.
    let (listener, url) = bind(&options.listen, "--listen")?;
    let webhooks = options.webhook_listen.map(|address| bind(&address, "--webhook-listen")).transpose()?;
    let (webhook_listener, webhook_url) = webhooks.unzip();
    let announcement = options.data_dir.join(LocalServer::FILE);
    let (engine, started) = Engine::open(Settings {
        data_dir: options.data_dir,
        config_dir: options.config_dir,
        database: options.database,
        workspaces: options.workspaces,
        trust_changes: options.trust_changes,
        public_url: options.public_url.unwrap_or_else(|| url.clone()),
        url: url.clone(),
        admin_token: config::variable("HOOKWRIGHT_ADMIN_TOKEN"),
        secret_key: config::variable("HOOKWRIGHT_SECRET_KEY"),
        limits: options.limits,
    })
    .await?;

    // A file that has reached its size limit is a failed write, like a full disk, and no reason to die.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map_err(Error::internal)?);
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    let mut stop_asked = async || tokio::select!(_ = terminate.recv() => (), _ = interrupt.recv() => ());

    let mut servers = vec![http::start(&engine, listener, Surface::Everything)?];
    servers.extend(webhook_listener.map(|listener| http::start(&engine, listener, Surface::Webhooks)).transpose()?);
    engine.start();
    engine.watching().await;
    let local = LocalServer { url, webhook_url, pid: std::process::id() };
    greet(&local, &started, engine.settings(), options.log_format);
    config::write_json(&announcement, &local)?;
    let data = engine.settings().data_dir.clone();
    std::thread::spawn(move || {
        crate::agents::spool::flush(&data).inspect_err(|why| tracing::warn!("spooled events still wait: {why}"))
    });

    stop_asked().await;
    tracing::info!("shutting down; signal again to stop at once");
    // HTTP stays up meanwhile, because running commands may call the API.
    let in_order = async {
        engine.shutdown(options.shutdown_grace).await;
        futures_util::future::join_all(servers.iter().map(|server| server.stop(true))).await;
        engine.close().await;
    };
    tokio::select!(() = in_order => (), () = stop_asked() => ());
    // Another node may share the data folder.
    if config::read_json(&announcement).is_ok_and(|last| last.is_some_and(|last: LocalServer| last.pid == local.pid)) {
        let _ = std::fs::remove_file(announcement);
    }
    Ok(())
}

/// Gives the listener, and the URL at which this machine reaches it.
fn bind(address: &str, flag: &str) -> Result<(TcpListener, String)> {
    let refuse = |error| usage(format!("cannot listen on `{address}`: {error}; give {flag} a free HOST:PORT"));
    let listener = match address.parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)),
        Err(_) => TcpListener::bind(address),
    };
    let listener = listener.map_err(refuse)?;
    // The standard library's backlog would drop part of a burst of new connections.
    rustix::net::listen(&listener, 4096).map_err(|error| refuse(error.into()))?;
    let bound = listener.local_addr().map_err(refuse)?;
    let host = match bound.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        host => host,
    };
    Ok((listener, format!("http://{}", SocketAddr::new(host, bound.port()))))
}

fn start_logging(options: &Options) -> Result<()> {
    // actix logs each malformed request as an error, so any stranger could fill the log.
    let filter = EnvFilter::try_new(format!("actix_http=off,{}", options.log));
    let filter = filter.map_err(|error| usage(format!("--log {}: {error}", options.log)))?;
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // A full disk or a closed pipe under the log must not take a request down with it.
    let logger = logger.log_internal_errors(false);
    match options.log_format {
        LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).with_target(false).init(),
        LogFormat::Json => logger.json().flatten_event(true).init(),
    }
    Ok(())
}

fn greet(local: &LocalServer, started: &Started, settings: &Settings, format: LogFormat) {
    if let LogFormat::Json = format {
        tracing::info!(url = local.url, webhook_url = local.webhook_url, "listening");
        return started.notes.iter().for_each(|note| tracing::info!("{note}"));
    }
    say!("Hookwright {} is listening on {}", env!("CARGO_PKG_VERSION"), local.url);
    if let Some(url) = &local.webhook_url {
        say!("Webhooks alone are also taken on {url}");
    }
    for note in &started.notes {
        say!("{note}");
    }
    if let Some(link) = &started.sign_in_url {
        say!("\nOpen the dashboard (the link works once; `hookwright open` makes another):\n  {link}");
    }
    if started.first {
        say!("\nThe database, the secret key and the admin token are kept in {}", settings.data_dir.display());
        say!("Next, in another terminal in this folder:\n  hookwright init\n  hookwright emit custom.hello --wait\n");
    }
}

//! Load from `wrk -t1`.

use std::{fmt::Write, process::Command};

use crate::setting;

/// Requests are built once. Only the value of `unique` differs between them, and it is random, as a git host's ids are.
const SCRIPT: &str = r#"
local requests, turn = {}, 0
function init()
  math.randomseed(seed)
  for index, body in ipairs(bodies) do
    local whole = wrk.format("POST", nil, headers, body)
    local line = whole:find("\r\n", 1, true)
    requests[index] = unique and {whole:sub(1, line + 1) .. unique .. ": ", whole:sub(line)} or whole
  end
end
function request()
  turn = turn % #requests + 1
  local next = requests[turn]
  if not unique then return next end
  return next[1] .. string.format("%08x-%08x-%08x", math.random(2^30), math.random(2^30), math.random(2^30)) .. next[2]
end
function done(summary, latency)
  local e = summary.errors
  print("result", summary.requests, summary.duration, latency:percentile(50), e.connect + e.read + e.write + e.status + e.timeout)
end
"#;

#[derive(Clone)]
pub struct Load {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    /// Sent in turn.
    pub bodies: Vec<String>,
    /// A header that gets a new value in every request.
    pub unique: Option<&'static str>,
    pub connections: u32,
    pub seconds: u32,
}

pub struct Measured {
    pub requests: f64,
    pub rate: f64,
    /// In seconds.
    pub median_latency: f64,
}

impl Load {
    pub fn new(url: String, bodies: Vec<String>) -> Self {
        let headers = vec![("Content-Type", "application/json".to_owned())];
        Self { url, headers, bodies, unique: None, connections: 64, seconds: setting("BENCH_SECONDS", 5) }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Fails if any request does.
    pub fn run(&self) -> Measured {
        let mut script = format!("local seed, headers, bodies = {}, {{}}, {{}}\n", fastrand::u32(..));
        let _ = writeln!(script, "local unique = {}", self.unique.map_or("nil".to_owned(), |name| format!("{name:?}")));
        for (name, value) in &self.headers {
            let _ = writeln!(script, "headers[{name:?}] = {value:?}");
        }
        for body in &self.bodies {
            let _ = writeln!(script, "table.insert(bodies, [====[{body}]====])");
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, script + SCRIPT).unwrap();
        let mut wrk = Command::new("wrk");
        wrk.args([
            "-t1",
            &format!("-c{}", self.connections),
            &format!("-d{}s", self.seconds),
            "--timeout",
            "10s",
            "-s",
        ]);
        let output = wrk.arg(file.path()).arg(&self.url).output().expect("wrk is installed");
        let printed = String::from_utf8_lossy(&output.stdout);
        let result =
            printed.lines().find_map(|line| line.strip_prefix("result")).unwrap_or_else(|| panic!("{output:?}"));
        let figures: Vec<f64> = result.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        assert_eq!(figures[3], 0.0, "requests to {} failed:\n{printed}", self.url);
        Measured { requests: figures[0], rate: figures[0] / figures[1] * 1e6, median_latency: figures[2] / 1e6 }
    }
}

//! `endpoints`: the addresses that webhooks are delivered to.

use clap::{Args, Subcommand};
use hookwright_model::Result;
use serde_json::{Map, Value, json};

use super::{
    Context,
    client::segment,
    login::read_secret,
    print::{cell, fields},
};

const PROVIDERS: [&str; 8] = ["github", "gitlab", "gitea", "forgejo", "bitbucket", "standard", "hmac", "token"];

#[derive(Subcommand)]
pub enum Endpoints {
    /// List endpoints, with their last delivery and their refusals
    List,
    /// Show one endpoint
    Info { name: String },
    /// Create an endpoint, and print its URL and, once, its secret
    #[command(visible_alias = "add")]
    Create {
        name: String,
        #[arg(long, value_parser = PROVIDERS)]
        provider: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change an endpoint. An empty value clears a setting
    Update {
        name: String,
        #[arg(long, value_parser = PROVIDERS)]
        provider: Option<String>,
        /// Replace the secret with a generated one
        #[arg(long, conflicts_with = "secret")]
        rotate_secret: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Send a made-up delivery. Hooks that match it really run
    Test {
        name: String,
        /// Raise a push to this branch [default: a ping from a git host, else an empty delivery]
        #[arg(long)]
        branch: Option<String>,
        #[arg(long, requires = "branch")]
        sha: Option<String>,
        #[arg(long, requires = "branch")]
        repository: Option<String>,
    },
    /// Delete an endpoint. Its events stay
    Delete { name: String },
}

#[derive(Args)]
pub struct Settings {
    /// The sender's secret, or `-` to type it or read it from standard input [default: generated]
    #[arg(long)]
    secret: Option<String>,
    /// A second address, such as /hooks/deploy
    #[arg(long)]
    path: Option<String>,
    /// The HTTP methods that it takes [default: POST]
    #[arg(long, value_delimiter = ',')]
    methods: Option<Vec<String>>,
    /// The only networks that may deliver, such as 192.0.2.0/24
    #[arg(long, value_name = "NETWORKS", value_delimiter = ',')]
    allow_from: Option<Vec<String>>,
    /// For hmac and token: the header that holds the proof
    #[arg(long)]
    header: Option<String>,
    /// Or the query parameter that holds it
    #[arg(long)]
    query: Option<String>,
    /// Or, for token, its dotted path in the body
    #[arg(long)]
    field: Option<String>,
    /// Text that may come before the proof
    #[arg(long)]
    prefix: Option<String>,
    /// For hmac: sha1, sha256 or sha512 [default: sha256]
    #[arg(long)]
    algorithm: Option<String>,
    /// For hmac: hex or base64 [default: hex]
    #[arg(long)]
    encoding: Option<String>,
    /// For hmac and token: the header that holds the delivery's id
    #[arg(long)]
    id_header: Option<String>,
}

impl Endpoints {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = context.client()?;
        match self {
            Self::List => {
                let columns = [
                    ("NAME", "/name"),
                    ("PROVIDER", "/provider"),
                    ("URL", "/url"),
                    ("LAST DELIVERY", "/lastDeliveryAt"),
                    ("REFUSED", "/refused"),
                    ("LAST REASON", "/lastRefusal/reason"),
                ];
                let none = "There are no endpoints. Add one with `hookwright endpoints create NAME --provider github`.";
                context.list(&client.list_all("/v1/endpoints")?, &columns, none);
            }
            Self::Info { name } => context.show(&client.get(&route(&name))?, describe),
            Self::Create { name, provider, settings } => {
                let body = settings.over(&json!({}), json!({"name": name, "provider": provider}))?;
                context.show(&client.post("/v1/endpoints", &body)?, describe);
            }
            Self::Update { name, provider, rotate_secret, settings } => {
                let current = client.get(&route(&name))?;
                let provider = provider.map_or(current["provider"].clone(), Value::from);
                let body = settings.over(&current, json!({"provider": provider, "rotateSecret": rotate_secret}))?;
                context.show(&client.put(&route(&name), &body)?, describe);
            }
            Self::Test { name, branch, sha, repository } => {
                let body = json!({"branch": branch, "sha": sha, "repository": repository});
                let sent = client.post(&format!("{}/test", route(&name)), &body)?;
                context.done(&sent, format!("Raised {}.", cell(&sent["events"])));
            }
            Self::Delete { name } => context.done(&client.delete(&route(&name))?, format!("Deleted `{name}`.")),
        }
        Ok(())
    }
}

impl Settings {
    /// Adds to `body` the settings that were given, and the current value of the others.
    fn over(self, current: &Value, mut body: Value) -> Result<Value> {
        let Self { secret, path, methods, allow_from, header, query, field, prefix, algorithm, encoding, id_header } =
            self;
        let proof = json!({
            "header": header, "query": query, "field": field, "prefix": prefix, "algorithm": algorithm,
            "encoding": encoding, "idHeader": id_header,
        });
        let proof = Some(merge(proof, &current["proof"])).filter(|proof| !proof.is_empty());
        for (key, value) in merge(json!({"path": path, "methods": methods, "allowFrom": allow_from}), current) {
            body[key] = value;
        }
        body["proof"] = json!(proof);
        body["secret"] = json!(if secret.as_deref() == Some("-") { Some(read_secret("Secret")?) } else { secret });
        Ok(body)
    }
}

fn merge(given: Value, current: &Value) -> Map<String, Value> {
    let pick = |(key, value): (&String, &Value)| {
        let value = if value.is_null() { &current[key] } else { value };
        (![Value::Null, json!(""), json!([""])].contains(value)).then(|| (key.clone(), value.clone()))
    };
    given.as_object().into_iter().flatten().filter_map(pick).collect()
}

pub fn route(name: &str) -> String {
    format!("/v1/endpoints/{}", segment(name))
}

fn describe(endpoint: &Value) {
    let shown = [
        ("Name", "/name"),
        ("Provider", "/provider"),
        ("URL", "/url"),
        ("Also at", "/path"),
        ("Secret", "/secret"),
        ("Proof", "/proof"),
        ("Methods", "/methods"),
        ("Only from", "/allowFrom"),
        ("Last delivery", "/lastDeliveryAt"),
        ("Refused", "/refused"),
        ("Last refused", "/lastRefusal/time"),
        ("Reason", "/lastRefusal/reason"),
    ];
    fields(endpoint, &shown);
    if endpoint.get("secret").is_some() {
        eprintln!("Give the sender the URL and the secret. The secret is shown only this once.");
    }
}

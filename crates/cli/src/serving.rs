//! What `serve` and `mcp` share: a server made from the flags and the configuration file.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use trodden::Role;
use trodden_server::mcp::Offer;
use trodden_server::{Access, AppAccess, Check, Server, Webhook, http};

use crate::browser::BrowserOptions;
use crate::config::{self, App, Checks};
use crate::failure::{Failure, Result};
use crate::models::ModelOptions;
use crate::settings::Settings;
use crate::shell;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct ServerOptions {
    /// Let the browser go to this origin for any app; an address in a request allows nothing
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<String>,
    /// The user to sign in as, where a request names none
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// The one folder that files may be uploaded from [default: none]
    #[arg(long, value_name = "FOLDER")]
    uploads: Option<PathBuf>,
    /// Offer every operation as an MCP tool, also those that learn, rename and forget
    #[arg(long)]
    all_tools: bool,
    /// Offer the MCP tools that read, revise, rehearse and adapt programs
    #[arg(long)]
    edit_tools: bool,
    /// How many browsers may be open at once
    #[arg(long, value_name = "COUNT", default_value_t = 4)]
    max_browsers: usize,
    /// How long a session or a signed-in browser waits for its next call before it is closed
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    idle_timeout: u64,
    /// How long an app may take to answer a step, a check to end, and a task to get a browser
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// The largest body of an HTTP request
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = clap::value_parser!(u8).range(1..=64))]
    max_body: u8,
    /// A name under which the server is reached over HTTP, besides localhost and addresses; it needs tokens
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
    /// Store the pages of a typed call that succeeds, as those of one that stops always are
    #[arg(long)]
    keep_pages: bool,
    /// How many requests a second an app gets, over all calls
    #[arg(long, value_name = "COUNT", default_value_t = trodden_agent::USUAL_PACE, value_parser = clap::value_parser!(u32).range(1..))]
    pace: u32,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten)]
    models: ModelOptions,
}

fn access(
    origins: Vec<String>,
    username: Option<String>,
    uploads: Option<PathBuf>,
    checks: BTreeMap<String, Check>,
) -> Result<Access> {
    if origins
        .iter()
        .any(|url| !url.starts_with("http") || url.contains('*') || trodden_page::address::origin(url).is_none())
    {
        return Err(Failure::new(
            "an allowed origin is no web address",
            "give it whole, as in https://desk.example.com",
        ));
    } else if let Some(folder) = uploads.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Failure::new(
            format!("{} is no folder", folder.display()),
            "name the folder that uploads may come from",
        ));
    }
    Ok(Access { origins, username, uploads, checks, network: None })
}

fn webhook(config::Webhook { name, tenant, url, secret }: config::Webhook) -> Result<Webhook> {
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(Failure::new(
            format!("the webhook {name:?} has no web address"),
            "give it whole, as in https://ops.example.com/jobs",
        ));
    }
    Ok(Webhook { secret: secret.read(&format!("the secret of the webhook {name:?}"))?, tenant, name, url })
}

/// What a check prints may be a customer's records, so it never reaches the log.
fn checks(lines: Checks, private: &[String], limit: Duration) -> BTreeMap<String, Check> {
    let prepare = |(name, line): (String, String)| {
        let (own, private) = (name.clone(), private.to_vec());
        let check: Check = Arc::new(move |input| {
            let mut command = shell::command(&line, &private);
            let verdict = shell::check(command.stdout(Stdio::null()).stderr(Stdio::null()), input, Some(limit));
            if verdict.is_none() {
                tracing::warn!(operation = "check", check = own, cause = "it can't be started, or took too long");
            }
            verdict
        });
        (name, check)
    };
    lines.into_iter().map(prepare).collect()
}

impl ServerOptions {
    pub fn offer(&self) -> Offer {
        match (self.all_tools, self.edit_tools) {
            (true, _) => Offer::All,
            (false, true) => Offer::Editing,
            (false, false) => Offer::Usual,
        }
    }

    pub fn server(&self, settings: &Settings) -> Result<Arc<Server>> {
        let config = settings.config()?;
        let memory = self.models.attach(
            settings.open_for_matching()?,
            settings,
            &[Role::Act, Role::Judge, Role::Coach],
            false,
        )?;
        let (private, patience) = (config.private_variables(), Duration::from_secs(self.timeout));
        let of_app = |app: App| {
            let secrets = app.secret_values()?;
            let (network, App { name, tenant, origins, username, uploads, checks: own, .. }) =
                (app.network(&secrets), app);
            Ok(AppAccess {
                tenant,
                app: name,
                secrets,
                access: Access { network, ..access(origins, username, uploads, checks(own, &private, patience))? },
            })
        };
        let general = checks(config.checks, &private, patience);
        let decided = trodden_server::Settings {
            access: access(self.allow_origin.clone(), self.username.clone(), self.uploads.clone(), general)?,
            apps: config.apps.into_iter().map(of_app).collect::<Result<_>>()?,
            webhooks: config.webhooks.into_iter().map(webhook).collect::<Result<_>>()?,
            local_user: crate::settings::local_user(),
            connect: self.browser.connect(settings)?,
            patience,
            keeps_pages: self.keep_pages,
            pace: self.pace,
            max_browsers: self.max_browsers,
            idle_limit: Duration::from_secs(self.idle_timeout),
        };
        Ok(Server::new(memory, decided))
    }

    pub fn listen(&self, settings: &Settings, host: IpAddr, port: u16) -> Result {
        let (server, wanted) = (self.server(settings)?, SocketAddr::new(host, port));
        if (!host.is_loopback() || !self.host_name.is_empty()) && !server.has_tokens()? {
            return Err(Failure::new(
                "without tokens, the server may only be reached on loopback",
                "make one with `trodden token create --tenant NAME`",
            ));
        }
        let own = tracing_subscriber::filter::filter_fn(|event| event.target().starts_with("trodden"));
        let log = tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .with_writer(std::io::stderr)
            .finish();
        // The libraries' own lines may quote what was sent.
        let _ = tracing::subscriber::set_global_default(tracing_subscriber::layer::SubscriberExt::with(log, own));
        let listener = TcpListener::bind(wanted)
            .map_err(|error| Failure::new(format!("can't listen on {wanted}: {error}"), "give another --port"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let options = http::Options {
            max_body_bytes: usize::from(self.max_body) << 20,
            hosts: self.host_name.clone(),
            offer: self.offer(),
        };
        let ready = || {
            if settings.json {
                let _ = crate::output::json(&serde_json::json!({"url": url}));
            } else {
                say(&format!("Console  {url}/\nAPI      {url}/openapi.json\nMCP      {url}/mcp\n"));
            }
        };
        http::serve(&server, listener, options, ready)?;
        Ok(ExitCode::SUCCESS)
    }
}

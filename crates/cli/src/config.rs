//! The configuration file. It holds no key: only the variables, files and commands that give them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use trodden::Model;
use trodden_agent::Network;

use crate::failure::{Failure, Result};
use crate::secrets::Source;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub models: Models,
    /// By the name before the colon of a model's name.
    servers: BTreeMap<String, Server>,
    pub checks: Checks,
    pub apps: Vec<App>,
    pub webhooks: Vec<Webhook>,
}

/// An address that is told of the end of a job which names it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub name: String,
    pub tenant: Option<String>,
    pub url: String,
    pub secret: Source,
}

/// Shell commands, by the name under which a request may ask for one.
pub type Checks = BTreeMap<String, String>;

/// What a server's browser may do on one app.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub name: String,
    pub tenant: Option<String>,
    #[serde(default)]
    pub origins: Vec<String>,
    pub username: Option<String>,
    pub uploads: Option<PathBuf>,
    proxy: Option<String>,
    proxy_bypass: Option<String>,
    ca_file: Option<PathBuf>,
    client_certificate: Option<PathBuf>,
    #[serde(default)]
    secrets: BTreeMap<String, Source>,
    #[serde(default)]
    pub checks: Checks,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Models {
    pub default: Option<String>,
    pub act: Option<String>,
    pub judge: Option<String>,
    pub learn: Option<String>,
    pub coach: Option<String>,
    pub embeddings: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Server {
    /// `openai` or `anthropic`. By default, the server's name.
    protocol: Option<String>,
    base_url: Option<String>,
    api_key_variable: Option<String>,
    timeout_seconds: Option<u64>,
    reply_tokens: Option<std::num::NonZeroUsize>,
    effort: Option<String>,
}

impl App {
    pub fn secret_values(&self) -> Result<Vec<(String, String)>> {
        let value = |(name, source): (&String, &Source)| {
            Ok((name.clone(), source.read(&format!("the secret {name} of the app {:?}", self.name))?))
        };
        self.secrets.iter().map(value).collect()
    }

    /// Nothing if the app has none of these settings.
    pub fn network(&self, secrets: &[(String, String)]) -> Option<Network> {
        let password = secrets.iter().find(|(name, _)| name == crate::browser::CERTIFICATE_PASSWORD);
        (self.proxy.is_some() || self.ca_file.is_some() || self.client_certificate.is_some()).then(|| Network {
            proxy: self.proxy.clone(),
            proxy_bypass: self.proxy_bypass.clone(),
            authorities: self.ca_file.clone(),
            certificate: self.client_certificate.clone(),
            certificate_password: password.map(|(_, own)| own.clone()).unwrap_or_default(),
            certificate_origins: Vec::new(),
        })
    }
}

impl Config {
    /// A file that was named must be there, and the one in the user's folder need not.
    pub fn read(named: Option<&Path>) -> Result<Self> {
        let own =
            || dirs::config_dir().map(|folder| folder.join("trodden").join("config.toml")).filter(|file| file.exists());
        let Some(path): Option<PathBuf> = named.map(Path::to_owned).or_else(own) else { return Ok(Self::default()) };
        let unusable = |cause: String| {
            Failure::new(format!("{}: {cause}", path.display()), "docs/configuration.md describes the file")
        };
        let file = std::fs::File::open(&path).map_err(|error| unusable(error.to_string()))?;
        let text = trodden_formats::read_text(file).map_err(|error| unusable(error.to_string()))?;
        toml::from_str(&text).map_err(|error| {
            let line =
                1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
            unusable(format!("line {line}: {}", error.message()))
        })
    }

    /// The variables that open the store, a model's server or any tenant's app.
    pub fn private_variables(&self) -> Vec<String> {
        let secrets = self.apps.iter().flat_map(|app| app.secrets.values());
        let secrets = secrets.chain(self.webhooks.iter().map(|own| &own.secret)).filter_map(Source::variable);
        let keys = self.servers.values().filter_map(|server| server.api_key_variable.as_ref());
        secrets
            .chain(keys)
            .cloned()
            .chain(
                ["TRODDEN_STORE", "PGPASSWORD", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
                    .map(str::to_owned),
            )
            .collect()
    }

    /// The environment outranks the file. A server with a name of its own gets only the key that the file names for it.
    pub fn model(&self, name: &str) -> Result<Model> {
        let (server, model) = name.trim().split_once(':').unwrap_or((name, ""));
        let (blank, variable) =
            (Server::default(), |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty()));
        let known = self.servers.get(server).unwrap_or(&blank);
        let usual = |suffix: &str| {
            variable(&format!("{}_{suffix}", server.to_uppercase()))
                .filter(|_| matches!(server, "openai" | "anthropic"))
        };
        let base_url = usual("BASE_URL").or_else(|| known.base_url.clone());
        let key = known.api_key_variable.as_deref().map_or_else(|| usual("API_KEY"), variable);
        let token = usual("AUTH_TOKEN").filter(|_| server == "anthropic" && known.api_key_variable.is_none());
        let (is_bearer, key) = (key.is_none() && token.is_some(), key.or(token));
        let name = known.protocol.as_ref().map_or_else(|| name.to_owned(), |protocol| format!("{protocol}:{model}"));
        let mut model =
            Model::new(&name, base_url.as_deref(), key.as_deref(), known.timeout_seconds.map(Duration::from_secs))?;
        if is_bearer {
            model = model.with_bearer_key();
        }
        if let Some(tokens) = known.reply_tokens {
            model = model.with_reply_tokens(tokens.get());
        }
        Ok(known.effort.iter().fold(model, |model, effort| model.with_effort(effort)))
    }
}

//! What every command takes, from flags and from the environment.

use std::path::PathBuf;

use trodden::{Embeddings, Memory};

use crate::config::Config;
use crate::failure::{Failure, Result};

pub const SECRET_PREFIX: &str = "TRODDEN_SECRET_";

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Settings {
    /// The store's file [default: trodden/memory.db in your data folder]
    #[arg(long, global = true, env = "TRODDEN_STORE", hide_env_values = true, value_name = "PATH")]
    store: Option<PathBuf>,
    /// Whose memory to use; tenants in one store share nothing
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    tenant: Option<String>,
    /// A folder with the embedding model, openai:NAME for a server's, or `off` to match tasks by words alone [default: download it once]
    #[arg(long, global = true, env = "TRODDEN_EMBEDDINGS", hide_env_values = true, value_name = "FOLDER")]
    pub embeddings: Option<PathBuf>,
    /// The configuration file [default: trodden/config.toml in your configuration folder]
    #[arg(long, global = true, env = "TRODDEN_CONFIG", hide_env_values = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Settings {
    pub fn store(&self) -> Result<PathBuf> {
        let default = || dirs::data_dir().map(|folder| folder.join("trodden").join("memory.db"));
        self.store
            .clone()
            .or_else(default)
            .ok_or_else(|| Failure::new("you have no data folder", "give --store PATH or set TRODDEN_STORE"))
    }

    /// A folder beside the store that belongs to this tenant alone.
    pub fn folder(&self, purpose: &str) -> Result<PathBuf> {
        let mut files = self.store()?.into_os_string();
        files.push("-files");
        // Upper-case letters are escaped too, since some file systems would take two tenants for one.
        let escape = |byte: u8| {
            if byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-' {
                char::from(byte).to_string()
            } else {
                format!("_{byte:02x}")
            }
        };
        let tenant: String = self.tenant.as_deref().unwrap_or("default").bytes().map(escape).collect();
        Ok(PathBuf::from(files).join(tenant).join(purpose))
    }

    /// The memory with embeddings, for commands that match tasks.
    pub fn open_for_matching(&self) -> Result<Memory> {
        let config = self.config()?;
        let setting = self.embeddings.clone().or_else(|| config.models.embeddings.as_ref().map(PathBuf::from));
        match setting
            .as_ref()
            .filter(|setting| !setting.is_dir())
            .and_then(|setting| setting.to_str())
            .filter(|name| name.contains(':'))
        {
            Some(name) => {
                Ok(self.open()?.with_embeddings(Embeddings::from_server(config.model(name)?, crate::embeddings::warn)))
            }
            None => crate::embeddings::attach(self.open()?, setting.as_deref()),
        }
    }

    pub fn config(&self) -> Result<Config> {
        Config::read(self.config.as_deref())
    }

    /// The memory, with each `TRODDEN_SECRET_<NAME>` declared.
    pub fn open(&self) -> Result<Memory> {
        let mut memory = Memory::open(self.store()?)?;
        if let Some(tenant) = &self.tenant {
            memory = memory.tenant(tenant);
        }
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.sort();
        Ok(variables.iter().fold(memory, |memory, (name, value)| {
            match name.to_string_lossy().strip_prefix(SECRET_PREFIX) {
                Some(name) => memory.with_secret(name, &value.to_string_lossy()),
                None => memory,
            }
        }))
    }
}

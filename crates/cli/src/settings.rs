//! What every command takes, from flags and from the environment.

use std::path::PathBuf;

use trodden::Memory;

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
    /// A folder with the embedding model, or `off` to match tasks by words alone [default: download it once]
    #[arg(long, global = true, env = "TRODDEN_EMBEDDINGS", hide_env_values = true, value_name = "FOLDER")]
    pub embeddings: Option<PathBuf>,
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
        crate::embeddings::attach(self.open()?, self.embeddings.as_deref())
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

//! What every command takes, from flags and from the environment.

use std::path::PathBuf;

use trodden::{Embeddings, Memory};

use crate::config::Config;
use crate::failure::{Failure, Result};

pub const SECRET_PREFIX: &str = "TRODDEN_SECRET_";

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Settings {
    /// The store's file, or a postgres:// URL [default: trodden/memory.db in your data folder]
    #[arg(long, global = true, env = "TRODDEN_STORE", hide_env_values = true, value_name = "PATH-OR-URL")]
    store: Option<PathBuf>,
    /// Whose memory to use; tenants in one store share nothing
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub tenant: Option<String>,
    /// A folder with the embedding model, openai:NAME for a server's, or `off` to match tasks by words alone [default: download it once]
    #[arg(long, global = true, env = "TRODDEN_EMBEDDINGS", hide_env_values = true, value_name = "FOLDER")]
    pub embeddings: Option<PathBuf>,
    /// The configuration file [default: trodden/config.toml in your configuration folder]
    #[arg(long, global = true, env = "TRODDEN_CONFIG", hide_env_values = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A file of word lists to use in place of the English ones
    #[arg(long, global = true, env = "TRODDEN_LEXICON", hide_env_values = true, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Settings {
    pub fn choose_lexicon(&self) -> Result<()> {
        let Some(path) = &self.lexicon else { return Ok(()) };
        let chosen = std::fs::read_to_string(path)
            .map_err(|error| error.to_string())
            .and_then(|text| trodden_advice::lexicon::choose(&text));
        chosen.map_err(|cause| {
            Failure::new(
                format!("the lexicon {} can't be used: {cause}", path.display()),
                "give a TOML file with lists as in docs/tools.md#languages",
            )
        })
    }

    /// The store without any password.
    pub fn store_in_words(&self) -> Result<String> {
        Ok(Memory::place_in_words(&self.store()?))
    }

    pub fn store(&self) -> Result<PathBuf> {
        let default = || dirs::data_dir().map(|folder| folder.join("trodden").join("memory.db"));
        self.store
            .clone()
            .or_else(default)
            .ok_or_else(|| Failure::new("you have no data folder", "give --store PATH or set TRODDEN_STORE"))
    }

    /// A folder beside the store that belongs to this tenant alone.
    pub fn folder(&self, purpose: &str) -> Result<PathBuf> {
        Ok(self.folder_of(self.tenant.as_deref().unwrap_or("default"))?.join(purpose))
    }

    pub fn folder_of(&self, tenant: &str) -> Result<PathBuf> {
        Ok(Memory::tenant_folder(&self.files()?, tenant))
    }

    /// The files of a store on a server are in the user's data folder.
    fn files(&self) -> Result<PathBuf> {
        let place = self.store_in_words()?;
        let in_data = || {
            dirs::data_dir()
                .unwrap_or_else(std::env::temp_dir)
                .join("trodden")
                .join(trodden_page::text::identifier('p', &[&place]))
        };
        let mut files = if place.contains("://") { in_data() } else { self.store()? }.into_os_string();
        files.push("-files");
        Ok(std::path::absolute(files)?)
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
        let memory = Memory::open(self.store()?)?.with_files(self.files()?);
        Ok(Self::with_secrets(self.tenant.iter().fold(memory, |memory, tenant| memory.tenant(tenant))))
    }

    /// For a command whose "nothing found" would mislead after a slip of the pen.
    pub fn open_existing(&self) -> Result<Memory> {
        let place = self.store_in_words()?;
        if !place.contains("://") && !self.store()?.exists() {
            return Err(Failure::new(format!("there is no store at {place}"), "name it with --store or TRODDEN_STORE"));
        }
        let memory = self.open()?;
        match &self.tenant {
            Some(tenant) if !memory.tenants()?.contains(tenant) => {
                Err(Failure::new(format!("there is no tenant {tenant:?}"), "`trodden tenant` lists them"))
            }
            _ => Ok(memory),
        }
    }

    /// The tenant that is named, or else each one.
    pub fn open_each(&self) -> Result<Vec<Memory>> {
        let memory = self.open_existing()?;
        let tenants = self.tenant.clone().map_or_else(|| memory.tenants(), |tenant| Ok(vec![tenant]))?;
        Ok(tenants.iter().map(|tenant| Self::with_secrets(memory.tenant(tenant))).collect())
    }

    fn with_secrets(memory: Memory) -> Memory {
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.sort();
        variables.iter().fold(memory, |memory, (name, value)| {
            match name.to_string_lossy().strip_prefix(SECRET_PREFIX) {
                Some(name) => memory.with_secret(name, &value.to_string_lossy()),
                None => memory,
            }
        })
    }
}

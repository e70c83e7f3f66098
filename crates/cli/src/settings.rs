//! What every command takes, from flags and from the environment.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use trodden::{Address, Embeddings, Memory};

use crate::config::Config;
use crate::failure::{Failure, Result};
use crate::secrets::Source;

pub const SECRET_PREFIX: &str = "TRODDEN_SECRET_";
/// It holds the key with which kept sessions are encrypted.
pub const KEY: &str = "TRODDEN_KEY";

/// A shell leaves a `~` in quotes as it is, and so does a file of settings.
pub fn with_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().zip(dirs::home_dir());
    in_home.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}

/// Who runs the command, as the audit trail names them.
pub fn local_user() -> String {
    let name = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|own| std::env::var(own).ok());
    name.map_or_else(|| "a local user".to_owned(), |name| format!("the local user {name}"))
}

/// A database's address with what libpq's variables and its password file add. A file's path stays as it is.
pub fn completed(place: &Path) -> PathBuf {
    let Some(Ok(address)) = Address::of(place) else { return with_home(place) };
    let passwords = if cfg!(windows) {
        dirs::config_dir().map(|own| own.join("postgresql/pgpass.conf"))
    } else {
        dirs::home_dir().map(|own| own.join(".pgpass"))
    };
    address.completed(|name| std::env::var(name).ok(), passwords.as_deref()).keywords().into()
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Settings {
    /// The store's file, or PostgreSQL's URL or keywords [default: trodden/memory.db in your data folder]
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
    /// Take a secret such as PASSWORD from a file, in place of TRODDEN_SECRET_<NAME>
    #[arg(long, global = true, value_name = "NAME=FILE", value_parser = crate::acting::setting)]
    secret_file: Vec<(String, String)>,
    /// Take a secret from what a shell command prints, such as a vault's
    #[arg(long, global = true, value_name = "NAME=COMMAND", value_parser = crate::acting::setting)]
    secret_command: Vec<(String, String)>,
    /// A command runs once, however often the store is opened.
    #[arg(skip)]
    secrets: OnceLock<Vec<(String, String)>>,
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
        Ok(Memory::place_in_words(&self.given_store()?))
    }

    pub fn store(&self) -> Result<PathBuf> {
        self.given_store().map(|place| completed(&place))
    }

    fn given_store(&self) -> Result<PathBuf> {
        let default = || dirs::data_dir().map(|folder| folder.join("trodden").join("memory.db"));
        self.store
            .as_deref()
            .map(with_home)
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
        Config::read(self.config.as_deref().map(with_home).as_deref())
    }

    /// The memory, with its secrets declared.
    pub fn open(&self) -> Result<Memory> {
        let memory = Memory::open(self.store()?)?.with_files(self.files()?);
        let memory = match (std::env::var(KEY).ok().filter(|key| !key.is_empty()), dirs::config_dir()) {
            (Some(key), _) => memory.with_key(&key),
            (None, Some(folder)) => memory.with_key_file(folder.join("trodden").join("key")),
            (None, None) => memory,
        };
        self.with_secrets(self.tenant.iter().fold(memory, |memory, tenant| memory.tenant(tenant)))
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
        tenants.iter().map(|tenant| self.with_secrets(memory.tenant(tenant))).collect()
    }

    fn with_secrets(&self, memory: Memory) -> Result<Memory> {
        Ok(self.secrets()?.iter().fold(memory, |memory, (name, value)| memory.with_secret(name, value)))
    }

    /// Each `TRODDEN_SECRET_<NAME>`, and then those of the flags, which outrank them.
    pub fn secrets(&self) -> Result<&[(String, String)]> {
        if let Some(known) = self.secrets.get() {
            return Ok(known);
        }
        let declared = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.to_string_lossy().strip_prefix(SECRET_PREFIX)?.to_owned(), value.to_string_lossy().into_owned()))
        };
        let mut secrets: Vec<(String, String)> = std::env::vars_os().filter_map(declared).collect();
        secrets.sort();
        let files = self.secret_file.iter().map(|(name, file)| (name, Source::File { file: file.into() }));
        let commands = self.secret_command.iter().map(|(name, line)| (name, Source::Command { command: line.clone() }));
        for (name, source) in files.chain(commands) {
            secrets.push((name.clone(), source.read(&format!("the secret {name}"))?));
        }
        Ok(self.secrets.get_or_init(|| secrets))
    }
}

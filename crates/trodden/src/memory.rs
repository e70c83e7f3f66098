//! Opening a memory. Each thing that it does has a file of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use trodden_page::Secrets;
use trodden_store::{Address, Reader, Store, Writer};

use crate::cache::Cache;
use crate::matching::Expectations;
use crate::model::Models;
use crate::{Error, ErrorKind, Result};

#[doc(hidden)]
pub const DEFAULT_TENANT: &str = "default";

/// One tenant's memory in a store. A clone is cheap and shares the store.
#[derive(Clone)]
pub struct Memory {
    pub(crate) store: Arc<Store>,
    pub(crate) cache: Arc<Cache>,
    pub(crate) expectations: Arc<Expectations>,
    pub(crate) models: Models,
    pub(crate) embeddings: Option<Arc<crate::Embeddings>>,
    pub(crate) tenant: String,
    pub(crate) secrets: Secrets,
    /// The id of the token that it is used with.
    pub(crate) token: Option<String>,
    /// The folder that holds each tenant's files.
    pub(crate) files: Option<PathBuf>,
    pub(crate) key: Option<crate::sealing::Key>,
}

impl Memory {
    /// Opens the store at a file's path, a `postgres://` URL or a string of libpq's keywords, or starts one there. A store in an older format is
    /// migrated, and a file is backed up first. In async code, use a memory only on threads that may block.
    pub fn open(store: impl AsRef<Path>) -> Result<Self> {
        let store = Store::open(store.as_ref())
            .map_err(|error| Error::from(error).about(Self::place_in_words(store.as_ref())))?;
        Ok(Self {
            store: Arc::new(store),
            cache: Arc::default(),
            expectations: Arc::default(),
            models: Models::default(),
            embeddings: None,
            tenant: DEFAULT_TENANT.to_owned(),
            secrets: Secrets::default(),
            token: None,
            files: None,
            key: None,
        })
    }

    /// A store's place without the user, the password and the parameters of a URL.
    #[doc(hidden)]
    pub fn place_in_words(store: &Path) -> String {
        let place = store.to_string_lossy();
        match Address::of(store).filter(|_| !place.contains("://") || place.contains(" password=")) {
            Some(Ok(address)) => return address.in_words(),
            Some(Err(_)) => return "postgres://…".to_owned(),
            None => {}
        }
        let Some((scheme, rest)) = place.split_once("://") else { return place.into_owned() };
        let is_unclear = rest.rfind('@').is_some_and(|at| rest[..at].contains('?'));
        format!(
            "{scheme}://{}",
            if is_unclear {
                "…"
            } else {
                rest.rsplit('@').next().and_then(|rest| rest.split('?').next()).unwrap_or_default()
            }
        )
    }

    /// Another tenant's memory in the same store. Tenants share nothing, so declared secrets don't carry over:
    /// call this before [`Memory::with_secret`].
    #[must_use]
    pub fn tenant(&self, name: &str) -> Self {
        Self { tenant: name.to_owned(), secrets: Secrets::default(), token: None, ..self.clone() }
    }

    /// Declares a value that must never be stored. Wherever it appears, it becomes the slot `{secret:NAME}`.
    #[must_use]
    pub fn with_secret(mut self, name: &str, value: &str) -> Self {
        self.secrets.declare(name, value);
        self.expectations = Arc::default();
        self
    }

    /// The same memory for work on another app, to which this one's secrets must not go.
    #[doc(hidden)]
    #[must_use]
    pub fn without_secrets(&self) -> Self {
        Self { secrets: Secrets::default(), expectations: Arc::default(), ..self.clone() }
    }

    /// Whose memory this is.
    pub fn tenant_name(&self) -> &str {
        &self.tenant
    }

    pub(crate) fn reader(&self) -> Result<Reader<'_>> {
        Ok(self.store.read(&self.tenant)?)
    }

    /// Erasing a tenant takes its tokens from it, so a session that outlives that can't bring its data back.
    pub(crate) fn writer(&self) -> Result<Writer<'_>> {
        let writer = self.store.write(&self.tenant)?;
        match &self.token {
            Some(id) if !writer.tokens()?.iter().any(|token| token.id == *id) => Err(Error::new(
                ErrorKind::NotFound,
                "the tenant has been erased",
                "nothing more can be stored with its token",
            )),
            _ => Ok(writer),
        }
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Memory")
            .field("tenant", &self.tenant)
            .field("secrets", &self.secrets)
            .finish_non_exhaustive()
    }
}

/// Seconds since 1970.
pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

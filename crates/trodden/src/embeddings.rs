//! Sentence embeddings, which help to match a task that is asked in other words.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

#[cfg(feature = "embeddings")]
use trodden_models::{Embedder, ModelError};

use crate::cache::Recent;
use crate::{Error, Memory, Model};

/// About 30 MB of vectors.
const MAX_CACHED: NonZeroUsize = NonZeroUsize::new(16_000).unwrap();

/// It gives no vectors while its server is away.
type Embed = Box<dyn Fn(&[&str]) -> crate::Result<Vec<Vec<f32>>> + Send + Sync>;
type Loader = Box<dyn FnOnce() -> Option<Embed> + Send>;

/// The model all-MiniLM-L6-v2, run in this process, or one on a server. See [`Memory::with_embeddings`].
pub struct Embeddings {
    embedder: LazyLock<Option<Embed>, Loader>,
    /// By tenant and text.
    cache: Recent<(String, String), Arc<[f32]>>,
}

/// What happens while the model is fetched.
#[derive(Debug)]
#[non_exhaustive]
pub enum Fetch {
    /// So many bytes of so many have arrived.
    Progress(u64, u64),
    /// The model can't be had. This is said once, and tasks are matched by their words alone.
    Unavailable(Error),
}

#[cfg(feature = "embeddings")]
fn in_process(embedder: Embedder) -> Embed {
    Box::new(move |texts| embedder.embed(texts).map_err(unusable))
}

#[cfg(feature = "embeddings")]
fn unusable(error: ModelError) -> Error {
    let hint = "name a folder with the config.json, tokenizer.json and model.safetensors of all-MiniLM-L6-v2";
    Error::new(crate::ErrorKind::Model, error.to_string(), hint)
}

impl Embeddings {
    /// Reads the model from a folder that holds its `config.json`, `tokenizer.json` and `model.safetensors`.
    #[cfg(feature = "embeddings")]
    pub fn from_folder(folder: impl AsRef<std::path::Path>) -> crate::Result<Self> {
        let embedder = Embedder::load(folder.as_ref()).map_err(unusable)?;
        Ok(Self::new(Box::new(|| Some(in_process(embedder)))))
    }

    /// The same, but the model is read only when it is first needed.
    #[cfg(feature = "embeddings")]
    #[doc(hidden)]
    pub fn from_folder_later(folder: std::path::PathBuf, report: impl Fn(Fetch) + Send + 'static) -> Self {
        Self::new(Box::new(move || {
            Embedder::load(&folder).map(in_process).map_err(|error| report(Fetch::Unavailable(unusable(error)))).ok()
        }))
    }

    /// Keeps the model in a folder, and downloads its 91 MB there when it is first needed: from huggingface.co,
    /// or from the mirror `hub`. Each file's checksum is verified.
    #[cfg(feature = "embeddings")]
    pub fn downloaded(
        folder: impl Into<std::path::PathBuf>,
        hub: Option<&str>,
        report: impl Fn(Fetch) + Send + 'static,
    ) -> Self {
        let (folder, hub) = (folder.into(), hub.unwrap_or(trodden_models::HUB).to_owned());
        Self::new(Box::new(move || {
            let fetched = trodden_models::download(&hub, &folder, &|done, total| report(Fetch::Progress(done, total)));
            fetched
                .and_then(|()| Embedder::load(&folder).map(in_process))
                .map_err(|error| report(Fetch::Unavailable(unusable(error))))
                .ok()
        }))
    }

    /// Asks a server with OpenAI's protocol, which is sent each task with its secrets masked. After a failure, which
    /// is reported once, tasks are matched by their words alone for a minute.
    pub fn from_server(model: Model, report: impl Fn(Fetch) + Send + Sync + 'static) -> Self {
        let failed_at: Mutex<Option<std::time::Instant>> = Mutex::default();
        let embed = move |texts: &[&str]| {
            let failed_at = || failed_at.lock().unwrap_or_else(PoisonError::into_inner);
            if failed_at().is_some_and(|at| at.elapsed().as_secs() < 60) {
                return Ok(Vec::new());
            }
            let note = |error| {
                failed_at()
                    .replace(std::time::Instant::now())
                    .is_none()
                    .then(|| report(Fetch::Unavailable(Error::from(error))))
            };
            Ok(model.0.embed(texts).map_err(note).unwrap_or_default())
        };
        Self::new(Box::new(|| Some(Box::new(embed))))
    }

    fn new(loader: Loader) -> Self {
        Self { embedder: LazyLock::new(loader), cache: Recent::new(MAX_CACHED) }
    }

    /// A vector for each text, or none at all while the model is away.
    pub(crate) fn vectors(&self, tenant: &str, texts: &[String]) -> crate::Result<Vec<Arc<[f32]>>> {
        let Some(embedder) = texts.first().and_then(|_| self.embedder.as_ref()) else { return Ok(Vec::new()) };
        let key = |text: &str| (tenant.to_owned(), text.to_owned());
        let known: Vec<Option<Arc<[f32]>>> =
            texts.iter().map(|text| self.cache.lock().get(&key(text)).cloned()).collect();
        let missing: Vec<&str> =
            texts.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(text, _)| text.as_str()).collect();
        let fresh = if missing.is_empty() { Vec::new() } else { embedder(&missing)? };
        let mut fresh = missing.iter().zip(fresh).map(|(text, vector)| {
            let vector = Arc::<[f32]>::from(vector);
            self.cache.lock().put(key(text), Arc::clone(&vector));
            vector
        });
        Ok(known.into_iter().map(|known| known.or_else(|| fresh.next())).collect::<Option<_>>().unwrap_or_default())
    }
}

impl Memory {
    /// Matches tasks by meaning as well as by words. Similarity only proposes: it never decides a write.
    #[must_use]
    pub fn with_embeddings(self, embeddings: Embeddings) -> Self {
        Self { embeddings: Some(Arc::new(embeddings)), expectations: Arc::default(), ..self }
    }
}

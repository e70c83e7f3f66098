//! Encrypting what must be stored and is a secret: a kept session, or a job's secret argument. The key is never stored.

use std::io::Write;
use std::path::{Path, PathBuf};

use aws_lc_rs::aead::{AES_256_GCM, Aad, Nonce, RandomizedNonceKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Error, ErrorKind, Memory, Result};

/// A key is not stretched, so it must be too long to guess.
const MIN_KEY: usize = 32;
const NONCE: usize = 12;

#[derive(Clone)]
pub(crate) enum Key {
    Text(String),
    /// It is made when something is first sealed.
    File(PathBuf),
}

fn unusable(cause: impl Into<String>) -> Error {
    let hint = "set TRODDEN_KEY to one random text wherever the store is used; `openssl rand -hex 32` makes one";
    Error::new(ErrorKind::Invalid, cause, hint)
}

/// Of two processes that make it at once, one does.
fn make_key_file(file: &Path) -> std::io::Result<()> {
    let (folder, mut random) = (file.parent().unwrap_or(file), [0; 32]);
    getrandom::fill(&mut random).expect("the system has randomness");
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", blake3::Hash::from_bytes(random))?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(file).map(drop).or_else(|error| if file.exists() { Ok(()) } else { Err(error.error) })
}

impl Memory {
    /// Gives the key with which kept sessions are encrypted: a random text of at least 32 characters.
    #[must_use]
    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(Key::Text(key.to_owned())), ..self }
    }

    /// The same from a file, which is made when it is first needed.
    #[must_use]
    pub fn with_key_file(self, file: impl Into<PathBuf>) -> Self {
        Self { key: Some(Key::File(file.into())), ..self }
    }

    fn cipher(&self, may_make: bool) -> Result<RandomizedNonceKey> {
        let text = match self.key.as_ref().ok_or_else(|| unusable("there is no key to encrypt with"))? {
            Key::Text(text) => text.clone(),
            Key::File(file) => {
                let made = if may_make && !file.exists() { make_key_file(file) } else { Ok(()) };
                let read = made.and_then(|()| std::fs::read_to_string(file));
                read.map_err(|error| unusable(format!("the key in {} can't be had: {error}", file.display())))?
            }
        };
        if text.trim().len() < MIN_KEY {
            return Err(unusable(format!("the key has fewer than {MIN_KEY} characters")));
        }
        let key = blake3::derive_key("trodden sealed entries 1", text.trim().as_bytes());
        Ok(RandomizedNonceKey::new(&AES_256_GCM, &key).expect("the key has the cipher's length"))
    }

    /// Whether there is a key, which is worth knowing before a person takes the trouble to sign in.
    #[doc(hidden)]
    pub fn check_sealing_key(&self) -> Result<()> {
        self.cipher(true).map(drop)
    }

    /// It opens only for this tenant and this `owner`, so a row that is copied to another is of no use.
    pub(crate) fn seal(&self, owner: &str, text: &str) -> Result<String> {
        let (mut bytes, bound) = (text.as_bytes().to_vec(), Aad::from(format!("{}\n{owner}", self.tenant)));
        let nonce = self.cipher(true)?.seal_in_place_append_tag(bound, &mut bytes).expect("the text fits in memory");
        Ok(STANDARD.encode([nonce.as_ref().as_slice(), &bytes].concat()))
    }

    pub(crate) fn unseal(&self, owner: &str, sealed: &str) -> Result<String> {
        let (cipher, mut bytes) = (self.cipher(false)?, STANDARD.decode(sealed).unwrap_or_default());
        let opened = bytes.split_at_mut_checked(NONCE).and_then(|(nonce, rest)| {
            let bound = Aad::from(format!("{}\n{owner}", self.tenant));
            cipher.open_in_place(Nonce::try_assume_unique_for_key(nonce).ok()?, bound, rest).ok()
        });
        let text = opened.ok_or_else(|| unusable("it was encrypted with another key"))?;
        Ok(String::from_utf8_lossy(text).into_owned())
    }
}

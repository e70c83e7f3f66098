//! The API's tokens. Each is bound to one tenant, and only its hash is stored.

use serde::Serialize;
use trodden_page::text::quote;

use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Result};

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Right {
    Read,
    Write,
    Run,
    /// To change how tools work, and to rehearse them.
    Edit,
    /// To say yes or no to a call that waits for a person.
    Approve,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Token {
    pub id: String,
    pub tenant: String,
    pub name: String,
    /// None once it is revoked.
    pub rights: Vec<Right>,
    /// The only tools that it may call, each as `NAME` or `NAME@APP`. With none, it may call any.
    pub tools: Vec<String>,
    /// When it was made, in RFC 3339.
    pub at: String,
}

impl Right {
    pub const ALL: [Self; 5] = [Self::Read, Self::Write, Self::Run, Self::Edit, Self::Approve];

    pub fn name(self) -> &'static str {
        ["read", "write", "run", "edit", "approve"][self as usize]
    }
}

impl Token {
    pub fn may_call(&self, tool: &crate::Tool) -> bool {
        let names_it = |own: &String| {
            let (name, app) = own.split_once('@').unwrap_or((own, &tool.app));
            app == tool.app && (tool.name == name || tool.former_names.iter().any(|former| former == name))
        };
        self.tools.is_empty() || self.tools.iter().any(names_it)
    }
}

impl From<trodden_store::Token> for Token {
    fn from(trodden_store::Token { id, tenant, name, rights, at, tools }: trodden_store::Token) -> Self {
        let rights =
            Right::ALL.into_iter().filter(|right| rights.split(' ').any(|word| word == right.name())).collect();
        Self { id, tenant, name, rights, tools, at: jiff::Timestamp::from_second(at).unwrap_or_default().to_string() }
    }
}

/// A token has 256 random bits, so a fast hash is enough.
fn hash(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}

#[doc(hidden)]
impl Memory {
    /// Makes a token for this tenant. Its text can't be had again.
    pub fn create_token(&self, name: &str, rights: &[Right], tools: &[String]) -> Result<(Token, String)> {
        if !tools.is_empty() && rights.iter().any(|right| matches!(right, Right::Write | Right::Edit)) {
            let cause = "with the right to write or to edit, a token could make any tool one of its own";
            return Err(Error::new(
                ErrorKind::Invalid,
                cause,
                "give a token for certain tools only read, run and approve",
            ));
        }
        tools.iter().try_for_each(|tool| Self::check_tool_name(tool.split('@').next().unwrap_or_default()))?;
        let mut random = [0; 32];
        getrandom::fill(&mut random).expect("the system has randomness");
        let text = format!("trd_{}", blake3::Hash::from_bytes(random).to_hex());
        let rights = rights.iter().map(|right| right.name()).collect::<Vec<_>>().join(" ");
        let token = trodden_store::Token {
            id: format!("t-{}", &hash(&text)[..10]),
            tenant: self.tenant.clone(),
            name: self.secrets.mask(name),
            rights,
            at: now(),
            tools: tools.to_vec(),
        };
        let mut writer = self.writer()?;
        writer.add_token(&token, &hash(&text))?;
        writer.commit()?;
        Ok((token.into(), text))
    }

    /// This memory as the holder of a token uses it.
    #[must_use]
    pub fn with_token(self, id: Option<String>) -> Self {
        Self { token: id, ..self }
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        Ok(self.reader()?.tokens()?.into_iter().map(Token::from).collect())
    }

    /// Every server refuses it from its next request on.
    pub fn revoke_token(&self, id: &str) -> Result<Token> {
        let mut writer = self.writer()?;
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                format!("the tenant {} has no token with that id", quote(&self.tenant)),
                "`trodden token list --tenant NAME` shows the ids",
            )
        };
        let token = writer.tokens()?.into_iter().find(|token| token.id == id).ok_or_else(missing)?;
        writer.revoke_token(id)?;
        writer.commit()?;
        Ok(Token { rights: Vec::new(), ..token.into() })
    }

    /// The token with this text, of whichever tenant, unless it is revoked.
    pub fn token(&self, text: &str) -> Result<Option<Token>> {
        Ok(self.store.token(&hash(text))?.map(Token::from))
    }

    /// Whether the store has ever had one.
    pub fn has_tokens(&self) -> Result<bool> {
        Ok(self.store.has_tokens()?)
    }
}

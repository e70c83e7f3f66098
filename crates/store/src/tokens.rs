//! The API's tokens. Only a hash of each is stored.

use crate::engine::Given::{Number, Text};
use crate::engine::{Mode, Row};
use crate::{Reader, Result, Store, Writer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub id: String,
    pub tenant: String,
    pub name: String,
    /// Words with spaces between them, and none once it is revoked.
    pub rights: String,
    /// When it was made, in seconds since 1970.
    pub at: i64,
    /// The only tools that it may call, if it has any.
    pub tools: Vec<String>,
}

fn token(row: &mut Row) -> Result<Token> {
    Ok(Token {
        id: row.text()?,
        tenant: row.text()?,
        name: row.text()?,
        rights: row.text()?,
        at: row.number()?,
        tools: row.text()?.lines().map(str::to_owned).collect(),
    })
}

impl Store {
    /// The one question that comes before the tenant is known.
    pub fn token(&self, hash: &str) -> Result<Option<Token>> {
        let sql = "SELECT id, tenant, name, rights, at, tools FROM tokens WHERE hash = ?1 AND rights <> ''";
        Ok(self.pool.begin(Mode::Read)?.rows(sql, &[Text(hash)], token)?.pop())
    }

    /// Those that are revoked count too.
    pub fn has_tokens(&self) -> Result<bool> {
        Ok(!self.pool.begin(Mode::Read)?.rows("SELECT id FROM tokens LIMIT 1", &[], Row::text)?.is_empty())
    }
}

impl Reader<'_> {
    /// Oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.rows(
            "SELECT id, tenant, name, rights, at, tools FROM tokens WHERE tenant = ?1 ORDER BY at, id",
            &[],
            token,
        )
    }
}

impl Writer<'_> {
    pub fn add_token(&mut self, token: &Token, hash: &str) -> Result<()> {
        let tools = token.tools.join("\n");
        let values =
            [Text(&token.id), Text(hash), Text(&token.name), Text(&token.rights), Number(token.at), Text(&tools)];
        self.execute("INSERT INTO tokens VALUES (?2, ?1, ?3, ?4, ?5, ?6, ?7)", &values)
    }

    pub fn revoke_token(&mut self, id: &str) -> Result<()> {
        self.execute("UPDATE tokens SET rights = '' WHERE tenant = ?1 AND id = ?2", &[Text(id)])
    }
}

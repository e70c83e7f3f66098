//! The values that a program gives the fields of its write.

use crate::gate;
use crate::program::{Expected, Source};
use crate::read::Item;
use crate::scope::Scope;

pub const MEDIA: &str = "content-type";

/// A call's one write, with what the app has served for it.
pub struct Write<'a> {
    pub scope: &'a Scope,
    pub expected: &'a Expected,
    pub served: Item,
}

impl<'a> Write<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        let expected = &scope.program.writes[0];
        let served = expected.kept.as_ref().and_then(|read| scope.item(read)).cloned().unwrap_or_default();
        Self { scope, expected, served }
    }

    pub fn sources(&self) -> impl Iterator<Item = (String, &'a Source)> {
        self.expected.fields.iter().flatten().map(|(name, source)| (self.scope.name(name), source))
    }

    /// Nothing for a field that stays as the app served it.
    pub fn values(&self, name: &str) -> Result<Option<Vec<String>>, String> {
        match self.sources().find(|(own, _)| own == name).map(|(_, source)| source) {
            None | Some(Source::Kept | Source::Default) => Ok(None),
            Some(Source::Token) if self.served.fields.has(name) => Ok(None),
            Some(Source::Token) => self.token(name.trim_start_matches('?')).map(|token| Some(vec![token])),
            Some(source) if !source.templates().iter().all(|own| self.scope.can_fill(own)) => Ok(None),
            Some(_) if name.contains('*') => Err(format!("only the page numbers {name}")),
            Some(source) => {
                gate::values_for(self.scope, &self.served, name, source).map(Some).map_err(|stop| stop.reason)
            }
        }
    }

    pub fn token(&self, name: &str) -> Result<String, String> {
        self.scope
            .given
            .get(&format!("@token.{name}"))
            .cloned()
            .ok_or_else(|| format!("the page has yet to send {name}"))
    }
}

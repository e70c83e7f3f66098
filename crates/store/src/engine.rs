//! What a database must do. Statements number their parameters `?1`, `?2` and so on.

use crate::{Result, StoreError};

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// It sees the store as it was when it began.
    Read,
    /// It is this tenant's only writer.
    Write(&'a str),
    /// It is the only writer.
    WriteAll,
}

#[derive(Clone, Copy)]
pub enum Given<'a> {
    Text(&'a str),
    Number(i64),
    Bytes(&'a [u8]),
}

pub enum Cell {
    Text(String),
    Number(i64),
    Bytes(Vec<u8>),
}

pub struct Row(pub std::vec::IntoIter<Cell>);

pub trait Engine: Send + Sync {
    fn connect(&self) -> Result<Box<dyn Connection>>;
    /// How many connections a process may have, and how many of them may write at once.
    fn connections(&self) -> u32;
    fn writers(&self) -> usize;
    /// Saves the store, which has this format, before a migration.
    fn back_up(&self, format: usize) -> Result<()>;
    fn erase_remains(&self) -> Result<()>;
}

pub trait Connection: Send {
    fn begin(&mut self, mode: Mode) -> Result<()>;
    fn query(&mut self, sql: &str, values: &[Given]) -> Result<Vec<Row>>;
    /// Runs statements that have no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;
    /// The store's format, which is 0 for an empty one.
    fn format(&mut self) -> Result<usize>;
    /// Runs the script that leads to a format.
    fn advance(&mut self, script: &str, format: usize) -> Result<()>;
}

fn misfit() -> StoreError {
    StoreError::Damaged("a column has another type than its format says".to_owned())
}

/// Each method takes the row's next cell.
impl Row {
    pub fn text(&mut self) -> Result<String> {
        if let Some(Cell::Text(text)) = self.0.next() { Ok(text) } else { Err(misfit()) }
    }

    pub fn number(&mut self) -> Result<i64> {
        if let Some(Cell::Number(number)) = self.0.next() { Ok(number) } else { Err(misfit()) }
    }

    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.number()?).map_err(|_| misfit())
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        if let Some(Cell::Bytes(bytes)) = self.0.next() { Ok(bytes) } else { Err(misfit()) }
    }
}

impl Cell {
    pub fn given(&self) -> Given<'_> {
        match self {
            Self::Text(text) => Given::Text(text),
            Self::Number(number) => Given::Number(*number),
            Self::Bytes(bytes) => Given::Bytes(bytes),
        }
    }
}

//! Memory as it is stored, for the console.

use std::ops::Range;
use std::sync::Arc;

use trodden_advice::Route;
use trodden_advice::task::Index;
use trodden_page::Run;
#[doc(hidden)]
pub use trodden_store::RunRow;

use crate::origins::no_such_app;
use crate::show::no_such_run;
use crate::{Memory, Result};

#[doc(hidden)]
impl Memory {
    pub fn app_index(&self, app: &str) -> Result<Arc<Index>> {
        let reader = self.reader()?;
        reader.revision(app)?.ok_or_else(|| no_such_app(app))?;
        self.index(&reader, app)
    }

    /// Some of the wanted runs of one app or of all, the last learned first.
    pub fn newest_runs(
        &self,
        app: Option<&str>,
        is_wanted: impl Fn(&RunRow) -> bool,
        range: Range<usize>,
    ) -> Result<Vec<RunRow>> {
        Ok(self.reader()?.newest_runs(app, is_wanted, range)?)
    }

    pub fn stored_run(&self, id: &str) -> Result<(Run, Route)> {
        let reader = self.reader()?;
        reader.run(id)?.zip(reader.route(id)?).ok_or_else(|| no_such_run(id))
    }

    /// As a PNG.
    pub fn screenshot(&self, run: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.reader()?.screenshot(run)?)
    }
}

//! Reading the stored runs back.

use crate::{Memory, Result, Run};

impl Memory {
    /// The stored runs of one app or of all, oldest first and with their secrets masked. They are read one at a
    /// time, as the iterator is advanced.
    pub fn runs<'a>(&'a self, app: Option<&str>) -> Result<impl Iterator<Item = Result<Run>> + use<'a>> {
        let ids = self.reader()?.run_ids(app)?;
        let read = move |id: String| {
            let reader = self.reader()?;
            Ok(reader
                .run(&id)?
                .zip(reader.route(&id)?)
                .map(|(run, route)| Run(trodden_core::Run { verdicts: route.verdicts, ..run })))
        };
        Ok(ids.into_iter().map(read).filter_map(Result::transpose))
    }
}

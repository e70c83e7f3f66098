//! What a tool has earned of the request route.

use trodden_store::{Reader, StoredProgram};
use trodden_tool::Program;
use trodden_tool::route::Earned;

use super::stored::kept_in;
use crate::{Memory, Result};

/// Nothing if the tool has another program by now.
pub(super) fn stored_as(reader: &Reader, program: &Program) -> Result<Option<StoredProgram>> {
    Ok(kept_in(reader, &program.app)?.into_iter().find(|kept| *kept.program == *program).map(|kept| kept.stored))
}

#[doc(hidden)]
impl Memory {
    pub fn earned(&self, program: &Program) -> Result<Earned> {
        Ok(stored_as(&self.reader()?, program)?.unwrap_or_default().earned.for_program(program))
    }

    /// The number of the version in use, if that is this program.
    pub fn version_of(&self, program: &Program) -> Result<Option<usize>> {
        let stored = stored_as(&self.reader()?, program)?;
        Ok(stored.and_then(|own| own.versions.iter().rposition(|version| !version.is_proposed)).map(|at| at + 1))
    }

    /// Changes it as it is stored now, since other calls may be adding to it.
    pub fn change_earned(&self, program: &Program, change: impl FnOnce(&mut Earned)) -> Result<()> {
        let mut writer = self.writer()?;
        let Some(stored) = stored_as(&writer, program)? else { return Ok(()) };
        let mut earned = stored.earned.for_program(program);
        change(&mut earned);
        if earned != stored.earned {
            writer.set_program(&program.app, &program.tool, &StoredProgram { earned, ..stored }, &self.secrets)?;
        }
        Ok(writer.commit()?)
    }
}

//! Giving a tool that has stopped its next version.
//!
//! Each [`Way`] comes to another program, and the `Mender` rehearses that before it is kept. What a person has made is used at
//! once, and so is a change in how an element or a record is found. Any other version waits for a person's approval.
//! [`adapt`] has a task shown anew with its write held, on the tool's own app or on another.

mod adapting;
mod attended;
mod calling;
mod mender;
mod unattended;

use trodden::{Memory, ProgramCall};
use trodden_tool::mend::Candidate;

pub use adapting::adapt;
pub use attended::{Answer, Person};
pub(crate) use calling::run_or_mend;
use mender::Mender;
pub use mender::{Mended, Outcome};

use crate::error::Error;
use crate::request::{Request, Supervisor};

pub enum Way<'a> {
    /// By itself, and else by a model if there is one.
    Unattended,
    /// The tool's whole file, as a person has written it.
    Text(&'a str),
    /// The same from an agent.
    AgentsText(&'a str),
    /// A person's choice for the element of the step with this number.
    Pick(usize, &'a Candidate),
    /// A person shows steps and accepts fields.
    Attended(&'a mut dyn Person),
}

/// Where a mend is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    InTool,
    /// Beside the tool's own file.
    AsVariant,
}

/// `call` gives the program and the values to rehearse with, which may be more than it has parameters for.
pub fn mend(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    way: Way,
    keeping: Keeping,
    supervisor: &mut dyn Supervisor,
) -> Result<Mended, Error> {
    let mut meter = request.allowance.meter();
    let mut mender = Mender {
        is_variant: keeping == Keeping::AsVariant,
        ..Mender::new(memory, request, call, &mut meter, supervisor)
    };
    match way {
        Way::Unattended => mender.unattended(),
        Way::Text(text) => mender.by_text(text, true),
        Way::AgentsText(text) => mender.by_text(text, false),
        Way::Pick(step, candidate) => mender.by_pick(step, candidate),
        Way::Attended(person) => mender.attended(person),
    }
}

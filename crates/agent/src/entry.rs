//! The ways in for all that acts. A process calls other tools, and anything else is one `attempt`.

use trodden::{Memory, ProgramCall};

use crate::audited::{audited, with_approvals};
use crate::error::Error;
use crate::report::{Preview, Report};
use crate::request::{Goal, Request, Supervisor};
use crate::untaught::Guide;
use crate::{attempt, process, reading};

fn process_of(request: &Request) -> Option<&ProgramCall> {
    if let Goal::Program(call) = &request.goal { Some(call).filter(|call| call.program.is_process()) } else { None }
}

/// Does a task, or stops and hands over. An error means that nothing was done.
pub fn run(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    with_approvals(memory, request, supervisor, &mut |request, supervisor| match process_of(request) {
        Some(call) => process::run(memory, request, call, supervisor),
        None => attempt::run(memory, request, supervisor),
    })
}

/// Calls a program up to its first write, which is checked and never sent. It is done if that write was right.
pub fn rehearse(memory: &Memory, request: &Request, supervisor: &mut dyn Supervisor) -> Result<Report, Error> {
    match process_of(request) {
        Some(call) => process::rehearse(memory, request, call, supervisor),
        None => attempt::rehearse(memory, request, supervisor),
    }
}

/// What a request would do. No browser is started and nothing is stored.
pub fn preview(memory: &Memory, request: &Request) -> Result<Preview, Error> {
    match process_of(request) {
        Some(call) => process::preview(memory, request, call),
        None => reading::preview(memory, request),
    }
}

/// Does a task with every step chosen by a guide. The rules that bind a model bind it too.
pub fn host(
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
    guide: &mut dyn Guide,
) -> Result<Report, Error> {
    let request = &request.by_model();
    audited(memory, request, supervisor, &mut |request, supervisor| attempt::host(memory, request, supervisor, guide))
}

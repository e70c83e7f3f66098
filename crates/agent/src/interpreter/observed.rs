//! What a visit leaves for whoever mends its program.

use trodden_tool::Scope;
use trodden_tool::mend::Held;
use trodden_tool::traffic::Request;

/// It holds secrets, and never leaves the process.
#[derive(Default)]
pub struct Observed {
    /// The call with all that it has read.
    pub scope: Scope,
    /// Whether the record was as asked before any step.
    pub is_already_so: bool,
    /// Whether the app has refused the password, which must not be tried again.
    pub is_shut_out: bool,
    /// The write as the page first built it, if that was held. It may have passed once the form was put right.
    pub held: Option<Held>,
    /// The write that a rehearsal has found right.
    pub rehearsed: Option<Request>,
    /// What the replies to the reads hold, in lines.
    pub replies: Vec<String>,
}

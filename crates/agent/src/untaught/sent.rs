//! What an untaught step has sent.

use trodden_tool::untaught::Asked;

#[derive(Clone, Default)]
pub struct Written {
    pub asked: Asked,
    /// Its exchanges. Where the gate saw no write, any of the step's may have been one.
    pub requests: Vec<usize>,
    /// Whether the gate held another request of the step, so that only the record can say what came of it.
    pub is_part: bool,
}

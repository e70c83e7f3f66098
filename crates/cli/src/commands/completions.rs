use clap::CommandFactory;

use crate::failure::Result;
use crate::output;

/// Print a shell's completions, as in `source <(trodden completions bash)`
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), "trodden", &mut script);
        output::lines(String::from_utf8_lossy(&script).lines())
    }
}

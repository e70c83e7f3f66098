use std::net::Ipv4Addr;
use std::process::ExitCode;

use trodden_server::mcp;

use crate::failure::{Failure, Result};
use crate::serving::ServerOptions;
use crate::settings::Settings;
use crate::shell;
use crate::terminal::say;

/// Serve MCP on standard input and output, alone or in front of Playwright MCP
#[derive(clap::Args)]
pub struct Mcp {
    /// Pass on the tools of this command, such as "npx @playwright/mcp", record their calls and add suggestions
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["port", "all_tools", "edit_tools"])]
    wrap: Option<String>,
    /// Serve Streamable HTTP on loopback instead, as `serve` does
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    options: ServerOptions,
}

impl Mcp {
    pub fn run(self, settings: &Settings) -> Result {
        let _traces = crate::traces::export()?;
        match (&self.wrap, self.port) {
            (Some(command), _) => {
                let server = self.options.server(settings).map_err(Failure::into_cause);
                server.as_ref().err().inspect(|cause| say(&format!("warning: going on without memory: {cause}\n")));
                mcp::wrap(server, shell::command(command, &settings.config().unwrap_or_default().private_variables()))?;
            }
            (None, Some(port)) => return self.options.listen(settings, Ipv4Addr::LOCALHOST.into(), port),
            (None, None) => mcp::serve(&self.options.server(settings)?, self.options.offer())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

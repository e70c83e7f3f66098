use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;

use crate::failure::Result;
use crate::serving::ServerOptions;
use crate::settings::Settings;

/// Serve the console, the JSON API, and MCP at /mcp
///
/// It ends at Ctrl-C or SIGTERM, once the requests under way have finished.
#[derive(clap::Args)]
pub struct Serve {
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 8377)]
    port: u16,
    /// The address to listen on; any but loopback needs tokens
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into(), value_name = "ADDRESS")]
    host: IpAddr,
    /// Serve the process that started it, for the Python package
    #[arg(long, hide = true)]
    pipe: bool,
    #[command(flatten)]
    options: ServerOptions,
}

impl Serve {
    pub fn run(self, settings: &Settings) -> Result {
        let _traces = crate::traces::export()?;
        if self.pipe {
            trodden_server::pipe::serve(&self.options.server(settings)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        self.options.listen(settings, self.host, self.port)
    }
}

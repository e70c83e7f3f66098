//! The proxy as the wrapped server's client. What that server asks or announces goes on to the proxy's own client.

use std::sync::{Arc, OnceLock};

use rmcp::model::ClientConfig;
use rmcp::service::{NotificationContext, Peer, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient, RoleServer};
use tokio::sync::watch;

use super::wrap::passed_on;

#[derive(Clone, Default)]
pub struct Relay {
    /// The proxy's client, once it has called.
    pub client: Arc<OnceLock<Peer<RoleServer>>>,
    tools_changed: watch::Sender<()>,
}

impl Relay {
    /// Calls `announce` whenever the wrapped server's tools have changed, until that gives false.
    pub async fn watch<Sent: Future<Output = bool>>(self, announce: impl Fn() -> Sent) {
        let mut changes = self.tools_changed.subscribe();
        while changes.changed().await.is_ok() && announce().await {}
    }
}

#[expect(deprecated, reason = "Playwright MCP allows uploads only from its client's roots")]
impl ClientHandler for Relay {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities.roots.get_or_insert_default().list_changed = Some(true);
        info
    }

    /// A client without roots has none to give.
    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<rmcp::model::ListRootsResult, ErrorData> {
        let has_roots =
            |client: &&Peer<RoleServer>| client.peer_info().is_some_and(|info| info.capabilities.roots.is_some());
        match self.client.get().filter(has_roots) {
            Some(client) => client.list_roots().await.map_err(passed_on),
            None => Ok(Default::default()),
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.send_replace(());
    }
}

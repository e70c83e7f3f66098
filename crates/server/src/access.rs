//! Who is calling, and what a browser may do for them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use trodden::{Memory, Right, Token, Tool};
use trodden_agent::{Asker, Connect, Downloads, Goal, Launch, Network, OtherApp, Request, Transfer, Uploads};
use trodden_page::address::{Address, origin, resolve};
use trodden_page::text::{list, quote, shorten};

use crate::Server;
use crate::fault::{Fault, Kind, Result};

/// Looks at an app's records, given the task and its result as JSON. It gives nothing if it could not look.
pub type Check = Arc<dyn Fn(&Value) -> Option<bool> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Access {
    pub origins: Vec<String>,
    pub username: Option<String>,
    pub uploads: Option<PathBuf>,
    pub checks: BTreeMap<String, Check>,
    /// Without it, as the server's flags have it.
    pub network: Option<Network>,
}

/// The access to one app of one tenant.
pub struct AppAccess {
    /// Without it, the server's own.
    pub tenant: Option<String>,
    pub app: String,
    pub secrets: Vec<(String, String)>,
    pub access: Access,
}

/// An app as a browser meets it.
#[derive(Clone)]
pub struct Place {
    pub app: String,
    /// It has no other app's secrets.
    pub memory: Memory,
    pub access: Access,
    /// Those of the configuration, which a process of another app brings along.
    secrets: Vec<(String, String)>,
}

pub struct Tenants {
    own: Memory,
    access: Access,
    /// Each configured tenant's memory with the secrets of all its apps, so that learning masks them.
    memories: BTreeMap<String, Memory>,
    places: Vec<Place>,
}

#[derive(Clone)]
pub struct Caller {
    pub server: Arc<Server>,
    pub memory: Memory,
    pub rights: Vec<Right>,
    pub token: Option<Token>,
    /// Whether a model chooses its calls.
    pub is_model: bool,
    /// The W3C `traceparent` that came with its request.
    pub trace: Option<String>,
    /// Whether it is the process that started the server.
    pub is_owner: bool,
    /// It is set when the caller no longer waits for the answer.
    pub given_up: Arc<AtomicBool>,
}

impl Access {
    pub fn check(&self, name: Option<&str>) -> Result<Option<Check>> {
        let missing = |name: &str| {
            let known: Vec<String> = self.checks.keys().map(|known| quote(known)).collect();
            let hint = if known.is_empty() {
                "checks are named in the server's configuration".to_owned()
            } else {
                format!("it has {}", list(&known))
            };
            Fault::new(
                Kind::Invalid,
                format!("the server has no check {} for this app", quote(&shorten(name, 60))),
                hint,
            )
        };
        name.map(|name| self.checks.get(name).cloned().ok_or_else(|| missing(name))).transpose()
    }
}

impl Tenants {
    pub fn new(own: Memory, access: Access, apps: Vec<AppAccess>) -> Self {
        let mut tenants = Self { own, access, memories: BTreeMap::new(), places: Vec::new() };
        for AppAccess { tenant, app, secrets, access } in apps {
            let tenant = tenant.unwrap_or_else(|| tenants.own.tenant_name().to_owned());
            let declared =
                |memory: Memory| secrets.iter().fold(memory, |memory, (name, value)| memory.with_secret(name, value));
            let (memory, mut general) = tenants.general(&tenant);
            general.origins.extend(access.origins);
            general.checks.extend(access.checks);
            let access = Access {
                username: access.username.or(general.username),
                uploads: access.uploads.or(general.uploads),
                network: access.network,
                ..general
            };
            tenants.places.push(Place { app, memory: declared(memory), access, secrets: secrets.clone() });
            tenants.memories.insert(tenant.clone(), declared(tenants.memory(&tenant)));
        }
        tenants
    }

    /// What holds for all of a tenant's apps. The environment's secrets and the flags are the server's own tenant's.
    fn general(&self, tenant: &str) -> (Memory, Access) {
        if tenant == self.own.tenant_name() {
            (self.own.clone(), self.access.clone())
        } else {
            (self.own.tenant(tenant), Access::default())
        }
    }

    pub fn own_name(&self) -> &str {
        self.own.tenant_name()
    }

    pub fn memory(&self, tenant: &str) -> Memory {
        self.memories.get(tenant).cloned().unwrap_or_else(|| self.general(tenant).0)
    }
}

impl Caller {
    /// A caller of the server's own tenant, with every right.
    pub fn local(server: &Arc<Server>) -> Self {
        let memory = server.tenants.memory(server.tenants.own.tenant_name());
        Self {
            server: Arc::clone(server),
            memory,
            rights: Right::ALL.to_vec(),
            token: None,
            is_model: false,
            trace: None,
            is_owner: false,
            given_up: Arc::default(),
        }
    }

    /// Whoever has this token. With none, it is a local caller if the store has never had tokens and `may_be_open`.
    pub fn with_token(server: &Arc<Server>, token: Option<&str>, may_be_open: bool) -> Result<Self> {
        let refused = |cause| {
            Fault::new(
                Kind::Unauthorized,
                cause,
                "send Authorization: Bearer TOKEN, with one from `trodden token create`",
            )
        };
        let own = &server.tenants.own;
        match token {
            None if may_be_open && !own.has_tokens()? => Ok(Self::local(server)),
            None => Err(refused("the request has no token")),
            Some(token) => {
                Ok(Self::of(server, own.token(token)?.ok_or_else(|| refused("the token is unknown or revoked"))?))
            }
        }
    }

    pub fn of(server: &Arc<Server>, token: Token) -> Self {
        let memory = server.tenants.memory(&token.tenant).with_token(Some(token.id.clone()));
        Self { memory, rights: token.rights.clone(), token: Some(token), ..Self::local(server) }
    }

    pub fn token_id(&self) -> Option<&str> {
        self.token.as_ref().map(|token| token.id.as_str())
    }

    /// As the audit trail has it.
    pub fn name(&self) -> String {
        match &self.token {
            Some(Token { id, name, .. }) if name.is_empty() => format!("token {id}"),
            Some(Token { id, name, .. }) => format!("token {id} ({name})"),
            None => self.server.local_user.clone(),
        }
    }

    pub fn may_call(&self, tool: &Tool) -> bool {
        self.token.as_ref().is_none_or(|token| token.may_call(tool))
    }

    /// Whether its token names tools, so that it may do and see nothing else.
    pub fn is_confined(&self) -> bool {
        self.token.as_ref().is_some_and(|token| !token.tools.is_empty())
    }

    pub fn needs_all_tools(&self) -> Result<()> {
        let refusal =
            || Fault::new(Kind::Forbidden, "the token may only call the tools that it names", "`tools` lists those");
        if self.is_confined() { Err(refusal()) } else { Ok(()) }
    }

    pub fn has_given_up(&self) -> bool {
        self.given_up.load(Ordering::Relaxed)
    }

    pub fn needs(&self, right: Right) -> Result<()> {
        let lacking = || {
            Fault::new(
                Kind::Forbidden,
                format!("the token lacks the right to {}", right.name()),
                "use one that was made with it",
            )
        };
        self.rights.contains(&right).then_some(()).ok_or_else(lacking)
    }

    /// A running browser and a named profile have cookies, and a client's certificate signs in, so those serve the server's
    /// own tenant alone.
    fn browser(&self, access: &Access) -> Connect {
        let is_own = self.memory.tenant_name() == self.server.tenants.own.tenant_name();
        let mut launch = match &self.server.connect {
            Connect::Attach(_) if is_own => return self.server.connect.clone(),
            Connect::Attach(_) => Launch::default(),
            Connect::Launch(launch) => launch.clone(),
        };
        if !is_own {
            (launch.profile, launch.network.certificate) = (None, None);
        }
        Connect::Launch(Launch { network: access.network.clone().unwrap_or(launch.network), ..launch })
    }

    fn other_apps(&self) -> Arc<[OtherApp]> {
        let places =
            self.server.tenants.places.iter().filter(|own| own.memory.tenant_name() == self.memory.tenant_name());
        let general = self.server.tenants.general(self.memory.tenant_name()).1.origins;
        let other = |Place { app, access, secrets, .. }: &Place| OtherApp {
            name: app.clone(),
            origins: access.origins.iter().filter(|own| !general.contains(own)).cloned().collect(),
            username: access.username.clone(),
            secrets: secrets.clone(),
            connect: Some(self.browser(access)),
        };
        places.map(other).collect()
    }

    /// The owner's address allows its origin, and it may upload any file, as on the command line.
    pub fn request(&self, place: &Place, goal: Goal, url: String) -> Request {
        let (Access { origins, username, uploads, .. }, connect) = (&place.access, self.browser(&place.access));
        Request {
            asker: Asker { name: self.name(), is_model: self.is_model, ..Asker::default() },
            other_apps: self.other_apps(),
            values: username.iter().map(|user| ("username".to_owned(), user.clone())).collect(),
            app: Some(place.app.clone()),
            allowed: origins.iter().chain(self.is_owner.then_some(&url)).cloned().collect(),
            is_remote: !self.is_owner,
            uploads: uploads.clone().map_or(if self.is_owner { Uploads::Any } else { Uploads::None }, Uploads::From),
            transfer: Transfer::NewApps,
            patience: self.server.patience,
            keeps_pages: self.server.keeps_pages,
            pace: self.server.pace,
            // The setting would redirect the downloads of every tab of someone else's browser.
            downloads: if matches!(connect, Connect::Launch(_)) { Downloads::WithMemory } else { Downloads::Nowhere },
            called_off: Arc::clone(&self.given_up),
            pool: Some(self.server.pool.clone()),
            connect,
            ..Request::new(goal, &url)
        }
    }

    /// The app with this name, or else the one at this address.
    pub fn place(&self, app: Option<&str>, url: &str) -> Result<Place> {
        let (tenants, tenant) = (&self.server.tenants, self.memory.tenant_name());
        let configured = || tenants.places.iter().filter(|place| place.memory.tenant_name() == tenant);
        let at = origin(url).unwrap_or_default();
        let is_there =
            |place: &&Place| {
                place.access.origins.iter().any(|own| {
                    !tenants.general(tenant).1.origins.contains(own) && origin(own).is_some_and(|own| own == at)
                })
            };
        let app = self
            .memory
            .app_named(app.or_else(|| configured().find(is_there).map(|place| place.app.as_str())).unwrap_or(&at))?;
        let place = configured().find(|place| place.app == app).cloned().unwrap_or_else(|| {
            let (memory, access) = tenants.general(tenant);
            Place { app, memory, access, secrets: Vec::new() }
        });
        Ok(Place { memory: place.memory.with_token(self.token_id().map(str::to_owned)), ..place })
    }

    /// The page at which a tool begins, if the server allows its app just one origin of its own, or just one at all.
    pub fn start_of(&self, tool: &trodden::Tool) -> Result<Option<String>> {
        let (place, general) =
            (self.place(Some(&tool.app), "")?, self.server.tenants.general(self.memory.tenant_name()).1.origins);
        let is_own = |url: &&String| !general.contains(url) || origin(url).is_some_and(|own| own == tool.app);
        let own: Vec<String> =
            place.access.origins.iter().filter(is_own).cloned().chain(self.memory.given_origins(&tool.app)?).collect();
        // With several apps, an origin that is allowed for all of them may be any one's.
        let is_alone = || self.memory.revisions().is_ok_and(|apps| apps.len() == 1);
        let urls = if own.is_empty() && is_alone() { general } else { own };
        let only = urls.first().filter(|first| urls.iter().all(|other| origin(other) == origin(first)));
        Ok(only.and_then(|url| {
            if Address::parse(url).path.len() > 1 { Some(url.clone()) } else { resolve(url, &tool.start) }
        }))
    }

    /// The configured app at an address, for a request that names none.
    pub fn app_for(&self, app: Option<String>, url: Option<&str>) -> Result<Option<String>> {
        let url = url.filter(|url| app.is_none() && url.starts_with("http"));
        Ok(url.map(|url| self.place(None, url)).transpose()?.map(|place| place.app).or(app))
    }
}

mod compiling;
mod evidence;
mod files;
mod gating;
mod mending;
mod mutating;
mod reading;
mod replying;
mod route;
mod untaught;

use std::sync::Arc;

use serde_json::Value;
use trodden_tool::program::File;
use trodden_tool::traffic::{Exchange, Reply, Request};
use trodden_tool::{Program, Scope, Stop};

const ORIGIN: &str = "http://127.0.0.1:9";

/// A program from its text, after its name and its app.
fn program(text: &str) -> Program {
    match File::parse(&format!("tool = \"t\"\napp = \"a\"\n{text}")) {
        Ok(File::Tool(program)) => *program,
        other => panic!("{other:?}"),
    }
}

/// A call that has made all its reads from an app, which is a function from an address to a body.
fn call(text: &str, arguments: Value, app: &dyn Fn(&str) -> String) -> Result<Scope, Stop> {
    let program = Arc::new(program(text));
    let arguments = program.check_arguments(arguments.as_object().unwrap()).unwrap();
    let mut scope = Scope::new(Arc::clone(&program), ORIGIN, arguments);
    for name in program.reads.keys() {
        scope.read(name, &mut |request| Ok(answer(request, app)))?;
    }
    Ok(scope)
}

fn answer(request: &Request, app: &dyn Fn(&str) -> String) -> Exchange {
    let reply = Reply { status: 200, location: None, body: app(request.url.strip_prefix(ORIGIN).unwrap()) };
    Exchange { request: request.clone(), reply: Some(reply) }
}

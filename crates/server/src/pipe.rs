//! The operations over standard input and output, for the client packages, which start a server of their own.
//!
//! A line in is `ID OPERATION INPUT`, and a line out is `{"id", "output"}` or `{"id", "fault"}`. Calls run
//! side by side. The npm package is installed apart from the binary, so only add to this protocol.

use std::io::{BufRead, Write};
use std::sync::Arc;

use serde_json::json;

use crate::access::Caller;
use crate::{Server, operations};

/// Serves until the input ends.
pub fn serve(server: &Arc<Server>) -> std::io::Result<()> {
    let caller = &Caller { is_owner: true, ..Caller::local(server) };
    let worker = crate::jobs::Worker::start(server, true);
    let ended = std::thread::scope(|scope| {
        for line in std::io::stdin().lock().lines() {
            let line = line?;
            scope.spawn(move || {
                let mut parts = line.splitn(3, ' ');
                let [id, name, input] = [(); 3].map(|()| parts.next().unwrap_or_default());
                let id: u64 = id.parse().unwrap_or_default();
                let input = trodden_formats::runs::json(input.as_bytes())
                    .map_err(|problem| trodden::Error::from(problem).into());
                let reply = match input
                    .and_then(|input| operations::named(name)?.call(caller, input, operations::Form::Json))
                {
                    Ok(output) => format!(r#"{{"id":{id},"output":{output}}}"#),
                    Err(fault) => json!({"id": id, "fault": fault}).to_string(),
                };
                writeln!(std::io::stdout().lock(), "{reply}")
            });
        }
        Ok(())
    });
    drop(worker);
    server.sessions.close();
    ended
}

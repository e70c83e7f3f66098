//! The operations over standard input and output, for the Python package, which starts a server of its own.
//!
//! A line in is `{"id", "operation", "input"}`, and a line out is `{"id", "output"}` or `{"id", "fault"}`. Calls run
//! side by side. The package ships with its binary, so this protocol is no promise.

use std::io::{BufRead, Write};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::access::Caller;
use crate::{Server, operations};

/// Serves until the input ends.
pub fn serve(server: &Arc<Server>) -> std::io::Result<()> {
    let caller = &Caller { is_owner: true, ..Caller::local(server) };
    let ended = std::thread::scope(|scope| {
        for line in std::io::stdin().lock().lines() {
            let mut call: Value = serde_json::from_str(&line?)?;
            let [id, name, input] =
                ["id", "operation", "input"].map(|key| call.get_mut(key).map(Value::take).unwrap_or_default());
            scope.spawn(move || {
                let operation = operations::named(name.as_str().unwrap_or_default());
                let reply = match operation.and_then(|operation| operation.call(caller, input, operations::Form::Json))
                {
                    Ok(output) => format!(r#"{{"id":{id},"output":{output}}}"#),
                    Err(fault) => json!({"id": id, "fault": fault}).to_string(),
                };
                writeln!(std::io::stdout().lock(), "{reply}")
            });
        }
        Ok(())
    });
    server.sessions.close();
    ended
}

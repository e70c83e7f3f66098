//! Calls to our script in one frame. It runs in a world of its own, which the page can neither see nor change.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::{BrowserError, Result};

const SCRIPT: &str = concat!(
    "if (!globalThis.trodden?.look) (() => {",
    include_str!("script/roles.js"),
    include_str!("script/tree.js"),
    include_str!("script/actions.js"),
    include_str!("script/locators.js"),
    include_str!("script/calendar.js"),
    include_str!("script/reading.js"),
    include_str!("script/description.js"),
    "})()"
);

/// One document of one frame. Calls fail once the frame has another.
#[derive(Clone)]
pub struct Frame {
    pub session: String,
    context: Value,
    /// The index of the frame around it, and the ref of its element there.
    pub owner: Option<(usize, String)>,
}

fn returned(mut answer: Value) -> Result<Value> {
    match answer["exceptionDetails"]["exception"]["description"].as_str() {
        Some(problem) => Err(BrowserError::Script(problem.lines().take(2).collect())),
        None => Ok(answer["result"].take()),
    }
}

impl Frame {
    /// `session` is that of the frame around it, which it shares unless it has a process of its own.
    pub fn enter(connection: &mut Connection, session: &str, id: &str) -> Result<Self> {
        let session = connection.frame_sessions.get(id).map_or(session, String::as_str).to_owned();
        let mut world =
            connection.call(&session, "Page.createIsolatedWorld", json!({"frameId": id, "worldName": "trodden"}))?;
        let context = world["executionContextId"].take();
        if connection.scripted.insert((session.clone(), context.as_u64())) {
            connection.send(&session, "Runtime.evaluate", json!({"expression": SCRIPT, "contextId": context}))?;
        }
        Ok(Self { session, context, owner: None })
    }

    fn run(&self, connection: &mut Connection, function: &str, arguments: Vec<Value>, by_value: bool) -> Result<Value> {
        let call = json!({
            "functionDeclaration": format!("(...given) => trodden.{function}(...given)"),
            "executionContextId": self.context,
            "arguments": arguments,
            "returnByValue": by_value,
            "awaitPromise": true,
        });
        returned(connection.call(&self.session, "Runtime.callFunctionOn", call)?)
    }

    /// `arguments` is an array.
    pub fn ask<T: DeserializeOwned>(&self, connection: &mut Connection, function: &str, arguments: Value) -> Result<T> {
        let arguments = arguments.as_array().into_iter().flatten().map(|value| json!({"value": value})).collect();
        serde_json::from_value(self.run(connection, function, arguments, true)?["value"].take())
            .map_err(|error| BrowserError::Script(error.to_string()))
    }

    /// What the protocol knows of the element that a function returns; null if it returns none.
    pub fn describe(&self, connection: &mut Connection, function: &str, argument: &str) -> Result<Value> {
        let object = self.run(connection, function, vec![json!({"value": argument})], false)?["objectId"].take();
        if object.is_null() {
            return Ok(object);
        }
        Ok(connection.call(&self.session, "DOM.describeNode", json!({"objectId": object, "depth": 0}))?["node"].take())
    }

    /// Hands the script the closed shadow roots of the elements that it suspects, and says whether there were any.
    pub fn open_shadows(&self, connection: &mut Connection, suspects: usize) -> Result<bool> {
        let mut found = false;
        for _ in 0..suspects {
            let host = self.describe(connection, "takeSuspect", "")?;
            let root = &host["shadowRoots"][0];
            if root["shadowRootType"] == "closed" {
                let node = json!({"backendNodeId": root["backendNodeId"], "executionContextId": self.context});
                let object = connection.call(&self.session, "DOM.resolveNode", node)?["object"]["objectId"].take();
                self.run(connection, "adopt", vec![json!({"objectId": object})], true)?;
                found = true;
            }
        }
        Ok(found)
    }
}

//! The OpenAPI document, made from the table of operations.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::fault::Fault;
use crate::operations::OPERATIONS;

pub fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut inputs, mut outputs) = (
        settings.clone().with(|settings| settings.inline_subschemas = true).into_generator(),
        settings.for_serialize().into_generator(),
    );
    let body = |description: &str, schema: Value| json!({"description": description, "content": {"application/json": {"schema": schema}}});
    let fault = body("The cause and the cure. After 429 or 503, try again.", outputs.subschema_for::<Fault>().into());
    let mut paths = Map::new();
    for operation in OPERATIONS.iter().filter(|operation| operation.is_public) {
        let mut input = (operation.input)(&mut inputs);
        let description = input.remove("description");
        let post = json!({
            "operationId": operation.name,
            "x-right": operation.right,
            "description": description,
            "requestBody": {"required": true, "content": {"application/json": {"schema": input}}},
            "responses": {"200": body("The result.", (operation.output)(&mut outputs).into()), "4XX": fault, "503": fault},
        });
        paths.insert(format!("/v1/{}", operation.name), json!({"post": post}));
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Trodden", "version": env!("CARGO_PKG_VERSION"), "description": "A workflow memory for web agents."},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {"schemas": outputs.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}

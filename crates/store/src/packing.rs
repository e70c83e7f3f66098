//! Values as they are stored: JSON, compressed with Zstandard.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, StoreError};

const LEVEL: i32 = 3;

pub fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_vec(value).map_err(|error| StoreError::Database(error.to_string()))?;
    zstd::bulk::compress(&json, LEVEL).map_err(|error| StoreError::Database(error.to_string()))
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Result<T> {
    let json = zstd::decode_all(packed).map_err(|error| StoreError::Damaged(error.to_string()))?;
    serde_json::from_slice(&json)
        .map_err(|error| StoreError::Damaged(format!("a record can't be read ({:?})", error.classify())))
}

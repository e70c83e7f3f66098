//! Downloads the embedding model into the folder given, for tests and for machines that will be offline.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give the folder to download into")?;
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| trodden_models::HUB.to_owned());
    Ok(trodden_models::download(&hub, folder.as_ref(), &|_, _| {})?)
}

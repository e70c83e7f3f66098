//! Prints the program of an example that `trodden record --save-example FILE` has saved, or with `--sign-in` its sign-in.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let file = arguments.last().ok_or("usage: compile [--sign-in] FILE")?;
    let compiled = trodden_tool::compile(&serde_json::from_slice(&std::fs::read(file)?)?);
    match compiled.sign_in.filter(|_| arguments[0] == "--sign-in") {
        Some(sign_in) => print!("{sign_in}"),
        None => print!("{}", compiled.program),
    }
    Ok(())
}

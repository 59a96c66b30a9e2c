//! Records where the compiling toolchain lives, since that is where its LLVM is.

use std::{env, error::Error, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    let output = Command::new(env::var("RUSTC")?)
        .arg("--print=sysroot")
        .output()?;
    println!(
        "cargo::rustc-env=REDWAVE_SYSROOT={}",
        String::from_utf8(output.stdout)?.trim_end()
    );
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

//! Records the sysroot of the toolchain that compiles this crate. On a machine without rustup, the
//! simulator has no other way to find it.

use std::{env, error::Error, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    let output = Command::new(env::var("RUSTC")?)
        .arg("--print=sysroot")
        .output()?;
    println!(
        "cargo::rustc-env=REDWAVE_HOST_SYSROOT={}",
        String::from_utf8(output.stdout)?.trim_end()
    );
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

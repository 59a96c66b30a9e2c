//! Keeps the library mapped after `dlclose`, since its worker threads may still be running.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}

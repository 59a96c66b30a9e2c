//! What happens once in a process: opening the library, and setting its options.

use std::{env, fs, process::Command};

use redwave_llvm::{Error, Llvm, Module};

/// Runs the calling test again in a process of its own, and tells whether this is that process.
fn is_alone(variables: &[(&str, &std::path::Path)]) -> bool {
    const ALONE: &str = "REDWAVE_TEST_ALONE";
    if env::var_os(ALONE).is_some() {
        return true;
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(ALONE, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
    false
}

/// As `is_alone`, with a library made of `source` in the place of LLVM.
fn is_alone_with_library(source: &str) -> bool {
    if env::var_os("REDWAVE_TEST_ALONE").is_some() {
        return true;
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("other.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--crate-type=cdylib", "--out-dir"]);
    rustc.args([directory.path(), &directory.path().join("other.rs")]);
    assert!(rustc.status().unwrap().success());
    is_alone(&[(
        "REDWAVE_LLVM_LIBRARY",
        &directory.path().join("libother.so"),
    )])
}

#[test]
fn another_release_is_refused_by_its_version() {
    let source = r#"#[no_mangle]
        pub extern "C" fn LLVMGetVersion(major: &mut u32, minor: &mut u32, patch: &mut u32) {
            (*major, *minor, *patch) = (23, 1, 4);
        }"#;
    if is_alone_with_library(source) {
        let error = Llvm::get().unwrap_err().to_string();
        let expected = "libother.so is LLVM 23.1.4, but Redwave needs LLVM 22.1";
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_library_without_a_version_is_refused() {
    if is_alone_with_library("") {
        let error = Llvm::get().unwrap_err().to_string();
        assert!(error.contains("15 or older, or no LLVM at all"), "{error}");
    }
}

fn assert_refused(option: &str) {
    if is_alone(&[]) {
        // The second call must not take the first for a success.
        for _ in 0..2 {
            let set = Llvm::get()
                .unwrap()
                .set_options(&["-enable-pre=false", option]);
            let expected = format!("LLVM does not accept the option `{option}`");
            assert_eq!(set.unwrap_err().to_string(), expected);
        }
    }
}

#[test]
fn an_unknown_option_is_an_error() {
    assert_refused("-disable-peepholes");
}

#[test]
fn a_wrong_value_is_an_error() {
    assert_refused("-disable-peephole=perhaps");
}

#[test]
fn options_are_set_once() {
    if is_alone(&[]) {
        let llvm = Llvm::get().unwrap();
        let options = ["-enable-pre=false", "-disable-peephole"];
        llvm.set_options(&options).unwrap();
        llvm.set_options(&options).unwrap();
        let other = llvm.set_options(&options[..1]);
        assert!(matches!(other, Err(Error::OptionsFrozen)), "{other:?}");
    }
}

#[test]
fn options_cannot_change_under_a_module() {
    if is_alone(&[]) {
        let llvm = Llvm::get().unwrap();
        let _module = Module::new(llvm, "test");
        let late = llvm.set_options(&["-disable-peephole"]);
        assert!(matches!(late, Err(Error::OptionsFrozen)), "{late:?}");
    }
}

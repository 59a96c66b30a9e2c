//! What the tests share.

use std::ffi::{CStr, c_char};
use std::ptr::null;
use std::sync::mpsc;

pub(crate) use std::ptr::null_mut;

pub(crate) use redwave_harness::{Result, Test};
use redwave_harness::{output_of, tool};

pub(crate) use crate::hip::*;

/// A word of fresh memory.
pub(crate) const POISON: u32 = 0xfffa_dead;

/// Asserts each call's result, in order.
macro_rules! expect {
    ($($call:expr => $result:expr),* $(,)?) => {
        $(assert_eq!($call, $result, "{} ({})", stringify!($call), finding());)*
    };
}

/// Asserts that each call succeeds.
macro_rules! ok {
    ($($call:expr),* $(,)?) => { expect!($($call => 0),*) };
}

/// Tests that each get a fresh runtime, with the settings in brackets and no others.
macro_rules! cases {
    ($($test:ident $([$($name:ident = $value:expr),*])?),* $(,)?) => {
        pub(crate) fn tests() -> Vec<Test> {
            vec![$(alone(
                concat!(module_path!(), "::", stringify!($test)),
                &[$($((stringify!($name), $value)),*)?],
                $test,
            )),*]
        }
    };
}

pub(crate) fn alone(
    name: &str,
    settings: &[(&str, &str)],
    body: impl FnOnce() -> Result + Send + 'static,
) -> Test {
    let names = [
        "ARCH",
        "DEVICES",
        "MEMORY",
        "CHECK",
        "SEED",
        "WORK_LIMIT",
        "COUNTERS",
        "FAULT",
        "RUNTIME",
    ];
    let variables = names.map(|name| {
        let value = settings
            .iter()
            .find(|setting| setting.0 == name)
            .map_or("", |setting| setting.1);
        (format!("REDWAVE_SIM_{name}"), value)
    });
    let variables: Vec<_> = variables
        .iter()
        .map(|(name, value)| (name.as_str(), *value))
        .collect();
    Test::new(name.trim_start_matches("runtime::"), body).alone(&variables)
}

pub(crate) fn text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the simulator's strings last until this thread's next call.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}

pub(crate) fn finding() -> String {
    text(redwaveSimLastFinding())
}

#[track_caller]
pub(crate) fn assert_finding(parts: &[&str]) {
    let finding = finding();
    assert!(
        parts.iter().all(|part| finding.contains(part)),
        "{parts:?} are not all in: {finding}"
    );
}

/// What a call that must succeed writes through its out-pointer.
#[track_caller]
pub(crate) fn made<T: Default>(call: impl FnOnce(*mut T) -> u32) -> T {
    let mut value = T::default();
    ok!(call(&mut value));
    value
}

pub(crate) fn malloc(len: usize) -> Ptr {
    made(|out| hipMalloc(out, len))
}

pub(crate) fn pinned(len: usize) -> Ptr {
    made(|out| hipHostMalloc(out, len, 0))
}

pub(crate) fn blocking_stream() -> Ptr {
    made(|out| hipStreamCreateWithFlags(out, 0))
}

pub(crate) fn stream() -> Ptr {
    made(|out| hipStreamCreateWithFlags(out, 1))
}

pub(crate) fn event() -> Ptr {
    made(|out| hipEventCreateWithFlags(out, 0))
}

pub(crate) fn on_device<T>(ordinal: i32, body: impl FnOnce() -> T) -> T {
    let before = made(hipGetDevice);
    ok!(hipSetDevice(ordinal));
    let result = body();
    ok!(hipSetDevice(before));
    result
}

pub(crate) fn on_another_thread<T: Send>(body: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(body).join().unwrap())
}

/// The address of pageable memory.
pub(crate) fn at<T>(value: &mut T) -> Ptr {
    std::ptr::from_mut(value) as Ptr
}

/// Looks at simulated memory without asking HIP, and so without waiting for anything.
pub(crate) fn peek(address: Ptr) -> u32 {
    // SAFETY: a device address is a host address, and the tests peek only at live allocations.
    unsafe { (address as *const u32).read_volatile() }
}

pub(crate) fn fill(to: Ptr, value: u32, stream: Ptr) {
    ok!(hipMemsetD32Async(to, value, 1, stream));
}

/// Runs `body` as a host function, once.
pub(crate) fn host_function(stream: Ptr, body: impl FnOnce() + Send + 'static) {
    type Body = Box<dyn FnOnce()>;
    extern "C" fn call(body: Ptr) {
        // SAFETY: this is the box made below, and the stream calls each function once.
        (unsafe { Box::from_raw(body as *mut Body) })();
    }
    ok!(hipLaunchHostFunc(
        stream,
        Some(call),
        Box::into_raw(Box::<Body>::new(Box::new(body))) as Ptr
    ));
}

/// Holds up a stream until the result is dropped.
pub(crate) fn gate(stream: Ptr) -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    host_function(stream, move || _ = receiver.recv());
    sender
}

/// Compiles one of the kernel files in this folder.
pub(crate) fn compile(file: &str, processor: &str) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let object = folder.path().join("kernels.hsaco");
    let mut clang = tool("clang-22")?;
    if file.ends_with(".hip") {
        clang.args(["--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc"]);
        clang.arg(format!("--offload-arch={processor}"));
    } else {
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={processor}")]);
    }
    clang
        .args(["-nogpulib", "-O2", "-g1", "-mcode-object-version=5", "-o"])
        .arg(&object);
    output_of(clang.arg(format!(
        "{}/tests/runtime/{file}",
        env!("CARGO_MANIFEST_DIR")
    )))?;
    Ok(std::fs::read(object)?)
}

pub(crate) fn load(image: &[u8]) -> Ptr {
    made(|out| hipModuleLoadData(out, image.as_ptr()))
}

/// `kernels.hip`, on the current device.
pub(crate) fn module() -> Result<Ptr> {
    Ok(load(&compile("kernels.hip", "gfx1100")?))
}

pub(crate) fn function(module: Ptr, name: &CStr) -> Ptr {
    made(|out| hipModuleGetFunction(out, module, name.as_ptr()))
}

/// Launches one block. A narrower argument is read from the low bytes of its word.
pub(crate) fn launch(function: Ptr, threads: u32, stream: Ptr, arguments: &[usize]) -> u32 {
    let pointers: Vec<Ptr> = arguments
        .iter()
        .map(|value| std::ptr::from_ref(value) as Ptr)
        .collect();
    hipModuleLaunchKernel(
        function,
        1,
        1,
        1,
        threads,
        1,
        1,
        0,
        stream,
        pointers.as_ptr(),
        null(),
    )
}

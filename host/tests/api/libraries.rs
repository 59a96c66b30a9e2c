use std::env;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::null;

use redwave::raw::{Library, code, hip::Hip};
use redwave::{Device, Error, Grid, Platform, Runtime};
use redwave_harness::{Result, Skip, Test, output_of, tests, tool};

use crate::kernels::Kernels;
use crate::support::{assert_fails, mock};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        both_property_layouts_give_the_same_device,
        optional_functions_may_be_missing,
        a_missing_required_function_is_named,
        an_unknown_code_is_an_error_that_names_the_call,
    ];
    let listed = env::var_os("REDWAVE_TEST_HIP_LIBRARIES").unwrap_or_default();
    let listed = env::split_paths(&listed).filter(|path| path != Path::new(""));
    for path in listed.chain([PathBuf::from("libamdhip64.so.5")]) {
        let name = format!("real_hip_resolves_and_has_no_device({})", path.display());
        tests.push(Test::new(name, move || real_hip_resolves_and_has_no_device(&path)).alone(&[]));
    }
    let with =
        |variables, tests: Vec<Test>| tests.into_iter().map(move |test| test.alone(variables));
    tests.extend(with(
        &[
            ("REDWAVE_PLATFORM", ""),
            ("REDWAVE_HIP_LIBRARY", "/no such/libamdhip64.so"),
        ],
        tests![a_named_library_must_exist],
    ));
    tests.extend(with(
        &[("REDWAVE_PLATFORM", "metal")],
        tests![an_unknown_platform_is_refused],
    ));
    tests.extend(with(
        &[("REDWAVE_PLATFORM", " SIM")],
        tests![a_platform_is_chosen_by_name],
    ));
    tests.extend(with(
        &[("REDWAVE_PLATFORM", "amd"), ("REDWAVE_HIP_LIBRARY", "")],
        tests![a_named_platform_never_falls_back],
    ));
    if !cfg!(feature = "linked") {
        tests.extend(with(
            &[("REDWAVE_HIP_LIBRARY", "")],
            tests![rocm_path_needs_only_a_versioned_file],
        ));
    }
    tests
}

fn without_a_gpu() -> Result {
    if Path::new("/dev/kfd").exists() {
        Err(Skip::Hardware("needs a machine with no AMD GPU".to_owned()).into())
    } else {
        Ok(())
    }
}

fn real_hip_resolves_and_has_no_device(path: &Path) -> Result {
    // SAFETY: it is HIP.
    let open = || unsafe { Library::open(&[path]) };
    without_a_gpu()?;
    let hip =
        Hip::new(open().map_err(|error| Skip::Tool(format!("{} ({error})", path.display())))?)?;
    let mut version = 0;
    // SAFETY: the pointer is to an integer.
    let outcome = unsafe { (hip.hipRuntimeGetVersion)(&mut version) };
    assert_eq!(outcome, code::SUCCESS);
    assert_eq!(
        hip.hipGetDevicePropertiesR0600.is_some(),
        version >= 60_000_000
    );
    assert!(
        hip.hipGraphLaunch.is_some()
            && hip.hipGetLastError.is_some()
            && hip.hipMemsetD32Async.is_some()
    );
    let error = Runtime::from_hip(open()?).unwrap_err();
    if version < 50_700_000 {
        assert_fails!(Err::<(), _>(error), Error::OldHip { library, .. } if Path::new(&library) == path);
        return Ok(());
    }
    assert_eq!(
        error.to_string(),
        "no device on the platform `amd`: hipGetDeviceCount failed with hipErrorNoDevice (100)"
    );
    Ok(())
}

fn a_named_library_must_exist() -> Result {
    assert_fails!(Device::open(0), error @ Error::LibraryNotFound { .. } if error.to_string().contains("/no such/libamdhip64.so"));
    Ok(())
}

fn an_unknown_platform_is_refused() -> Result {
    assert_fails!(Device::count(), Error::UnknownPlatform(name) if name == "metal");
    Ok(())
}

fn a_platform_is_chosen_by_name() -> Result {
    assert_eq!(Device::open(0)?.platform(), Platform::Sim);
    Ok(())
}

/// With the `linked` feature, this is the test of the linked library.
fn a_named_platform_never_falls_back() -> Result {
    without_a_gpu()?;
    match Device::open(0) {
        Err(
            Error::NoDevice {
                platform: Platform::Amd,
                ..
            }
            | Error::OldHip { .. },
        ) => {}
        Err(Error::LibraryNotFound { tried, .. }) if !cfg!(feature = "linked") => {
            assert!(tried.len() >= 4)
        }
        other => panic!("{other:?}"),
    }
    Ok(())
}

fn rocm_path_needs_only_a_versioned_file() -> Result {
    let root = tempfile::tempdir()?;
    let library = root.path().join("lib/libamdhip64.so.8");
    std::fs::create_dir(root.path().join("lib"))?;
    output_of(
        tool("cc")?
            .args(["-shared", "-x", "c", "/dev/null", "-o"])
            .arg(&library),
    )?;
    // SAFETY: this test has a process of its own, with one thread.
    unsafe { env::set_var("ROCM_PATH", root.path()) };
    assert_fails!(Runtime::open(Platform::Amd), Error::MissingSymbol { library: opened, .. } if Path::new(&opened) == library);
    Ok(())
}

fn simulator_without(
    remove: fn(&str) -> Option<*const c_void>,
) -> redwave::Result<&'static Runtime> {
    // SAFETY: functions are only removed.
    Runtime::from_hip(unsafe { mock(remove) })
}

fn both_property_layouts_give_the_same_device() -> Result {
    let new = simulator_without(|_| None)?.device(0)?;
    let old = simulator_without(|name| name.ends_with("R0600").then(null))?.device(0)?;
    let properties = new.properties();
    assert_eq!(properties, old.properties());
    assert!(
        properties.arch.starts_with("gfx")
            && properties.can_map_host_memory
            && properties.multiprocessors > 0
    );
    let target: hsaco_loader::TargetId = properties.arch.parse()?;
    assert_eq!(properties.wave_size, target.facts().isa.wave_size);
    assert_eq!(
        (properties.max_threads_per_block, properties.total_memory),
        (1024, new.memory_info()?.total)
    );
    Ok(())
}

fn optional_functions_may_be_missing() -> Result {
    let optional = |name: &str| {
        ["Graph", "Capture", "GetLastError", "GetAttribute", "D32"]
            .iter()
            .any(|part| name.contains(part))
            .then(null)
    };
    let gpu = simulator_without(optional)?.device(0)?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let mut counts = stream.scratch(5)?;
    stream.fill(&mut counts, 258)?;
    kernels.increment(&stream, Grid::covering(5), &mut counts)?;
    assert_eq!(stream.download(&counts)?, [259; 5]);
    assert_fails!(stream.capture(|_| Ok(())), Error::Driver(error) if error.call() == "hipStreamBeginCapture");
    Ok(())
}

fn a_missing_required_function_is_named() -> Result {
    assert_fails!(
        simulator_without(|name| (name == "hipMalloc").then(null)),
        Error::MissingSymbol {
            symbol: "hipMalloc",
            ..
        }
    );
    Ok(())
}

fn an_unknown_code_is_an_error_that_names_the_call() -> Result {
    extern "C" fn count(_: *mut i32) -> u32 {
        1055
    }
    // SAFETY: `count` has its original's type.
    let library =
        unsafe { mock(|name| (name == "hipGetDeviceCount").then_some(count as *const c_void)) };
    assert_fails!(Runtime::from_hip(library), error if error.to_string().starts_with("hipGetDeviceCount failed with code 1055"));
    Ok(())
}

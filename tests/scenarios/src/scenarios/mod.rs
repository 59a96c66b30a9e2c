//! The list of scenarios. Each module follows one original test.

mod host_malloc;
mod memcpy_peer;
mod memcpy_with_stream;
mod memset_2d_async;
mod multi_device_launch;

use anyhow::Result;

use crate::Machine;

/// One case of an original test.
#[derive(Debug)]
pub struct Scenario {
    /// Its module and function.
    pub name: &'static str,
    /// What AMD's test calls it.
    pub original: &'static str,
    /// Its body. An error that is a [`Skip`](redwave_harness::Skip) gives the reason why it cannot run.
    pub run: fn(&Machine) -> Result<()>,
}

impl Scenario {
    /// Whether either name contains `filter`, in any letter case.
    pub fn matches(&self, filter: &str) -> bool {
        [self.name, self.original]
            .iter()
            .any(|name| name.to_lowercase().contains(&filter.to_lowercase()))
    }

    /// Whether it needs a process of its own. A capture that goes wrong fails later calls on every thread.
    pub fn runs_alone(&self) -> bool {
        self.name == "host_malloc::capture"
    }
}

macro_rules! scenarios {
    ($($module:ident::$function:ident = $original:literal,)*) => {
        &[$(Scenario {
            name: concat!(stringify!($module), "::", stringify!($function)),
            original: $original,
            run: $module::$function,
        }),*]
    };
}

/// Every scenario, in the order of the originals.
pub const SCENARIOS: &[Scenario] = scenarios![
    memcpy_with_stream::one_stream = "TestwithOnestream",
    memcpy_with_stream::two_streams = "TestwithTwoStream",
    memcpy_with_stream::device_to_host = "TestkindDtoH",
    memcpy_with_stream::default_kind = "TestkindDefault",
    memcpy_with_stream::within_a_device = "TestDtoDonSameDevice",
    memcpy_with_stream::stream_per_device = "TestOnMultiGPUwithOneStream",
    memcpy_with_stream::between_devices = "TestkindDtoD",
    memcpy_with_stream::default_kind_between_devices = "TestkindDefaultForDtoD",
    memcpy_with_stream::host_to_host = "TestkindHtoH",
    memset_2d_async::after_a_kernel = "testhipMemset2DAsyncWithKernel",
    memset_2d_async::from_many_threads = "testhipMemset2DAsyncMultiThread",
    memcpy_peer::negative = "Unit_hipMemcpyPeer_Negative",
    memcpy_peer::basic = "Unit_hipMemcpyPeer_Basic",
    multi_device_launch::squares = "hipExtLaunchMultiKernelMultiDevice",
    host_malloc::basic = "Unit_hipHostMalloc_Basic",
    host_malloc::negative = "Unit_hipHostMalloc_Negative",
    host_malloc::non_coherent = "Unit_hipHostMalloc_NonCoherent",
    host_malloc::coherent = "Unit_hipHostMalloc_Coherent",
    host_malloc::default_flags = "Unit_hipHostMalloc_Default",
    host_malloc::null_device_pointer = "Unit_hipHostGetDevicePointer_NullCheck",
    host_malloc::more_than_the_device_has = "Unit_hipHostMalloc_AllocateMoreThanAvailGPUMemory",
    host_malloc::use_more_than_the_device_has =
        "Unit_hipHostMalloc_AllocateUseMoreThanAvailGPUMemory",
    host_malloc::capture = "Unit_hipHostMalloc_Capture",
];

//! What a device says about itself, in both layouts of `hipDeviceProp_t` and as attributes.

use super::launch::{MAX_BLOCK, MAX_GRID};
use super::memory::PITCH_ALIGNMENT;
use super::{Out, Pointer};
use crate::played::PLAYED;
use crate::runtime::{Code, Locked, Result};

/// Few, so that grids sized from it stay quick to simulate.
const MULTIPROCESSORS: u32 = 8;
/// `hipDeviceAttributeHostNativeAtomicSupported`.
const HOST_NATIVE_ATOMICS: u32 = 15;
const CLOCK_KHZ: u32 = 1_000_000;
/// `hipDeviceArch_t`: every kind of atomic, doubles, wave votes and shuffles, fences and 3-D grids.
const ARCH_FEATURES: u32 = 0b0_1001_0111_1111_1111;

enum Value {
    Int(u32),
    Size(u64),
    Text(String),
}

/// A value, its offsets in the R0000 and R0600 layouts, and its `hipDeviceAttribute_t`.
struct Property(Value, Option<usize>, Option<usize>, Option<u32>);

fn device_name(runtime: &Locked, device: usize) -> String {
    format!(
        "Redwave simulator ({})",
        runtime.devices[device].model.target.processor()
    )
}

/// Everything that is not zero.
#[rustfmt::skip]
fn properties(runtime: &Locked, ordinal: i32) -> Result<Vec<Property>> {
    use Value::{Int, Size, Text};

    let device = runtime.ordinal(ordinal)?;
    let model = &runtime.devices[device].model;
    let (lds, wave) = (u64::from(model.processor.lds_bytes), model.processor.wave_size);
    // A name ends in one digit each for the minor version and the stepping.
    let digits = model.target.processor().trim_start_matches("gfx");
    let (major, minor) = digits[..digits.len() - 1].split_at(digits.len() - 2);
    let [major, minor] = [major, minor].map(|number| number.parse().unwrap_or(0));
    let ecc = model.target.sramecc() == Some(true);
    let images = PLAYED.has_images(model.processor.generation);
    let uuid = format!("redwave-sim-{device:04}");

    macro_rules! table {
        ($($value:expr => $r0000:tt $r0600:tt $attribute:tt $_field:ident,)*) => {
            vec![$(Property($value, table!(@ $r0000), table!(@ $r0600), table!(@ $attribute))),*]
        };
        (@ _) => { None };
        (@ $number:literal) => { Some($number) };
    }
    Ok(table! {
        Text(device_name(runtime, device)) =>   0    0     _ name,
        Text(uuid)                         =>   _  256     _ uuid,
        Text(model.target.to_string())     => 396 1160     _ gcnArchName,
        Size(runtime.settings.memory)      => 256  288    84 totalGlobalMem,
        Size(lds)                          => 264  296    74 sharedMemPerBlock,
        Size(lds)                          =>   _  696    75 sharedMemPerBlockOptin,
        Size(lds)                          =>   _  640    76 sharedMemPerMultiprocessor,
        Size(lds)                          => 376 1416 10002 maxSharedMemoryPerMultiProcessor,
        Int(65_536)                        => 272  304    71 regsPerBlock,
        Int(65_536)                        =>   _  648    72 regsPerMultiprocessor,
        Int(wave)                          => 276  308    87 warpSize,
        Int(MAX_BLOCK)                     => 280  320    56 maxThreadsPerBlock,
        Int(MAX_BLOCK)                     => 284  324    26 maxThreadsDimX,
        Int(MAX_BLOCK)                     => 288  328    27 maxThreadsDimY,
        Int(MAX_BLOCK)                     => 292  332    28 maxThreadsDimZ,
        Int(MAX_GRID[0])                   => 296  336    29 maxGridSizeX,
        Int(MAX_GRID[1])                   => 300  340    30 maxGridSizeY,
        Int(MAX_GRID[2])                   => 304  344    31 maxGridSizeZ,
        Int(CLOCK_KHZ)                     => 308  348     5 clockRate,
        Int(CLOCK_KHZ)                     => 312  608    60 memoryClockRate,
        Int(CLOCK_KHZ)                     => 352 1424 10000 clockInstructionRate,
        Int(100_000)                       =>   _    _ 10017 wallClockRate,
        Int(64)                            => 316  612    59 memoryBusWidth,
        Size(i32::MAX as u64)              => 320  352    83 totalConstMem,
        Int(major)                         => 328  360    23 major,
        Int(minor)                         => 332  364    61 minor,
        Int(MULTIPROCESSORS)               => 336  388    63 multiProcessorCount,
        Int(MULTIPROCESSORS)               =>   _    _ 10015 physicalMultiProcessorCount,
        Int(4 << 20)                       => 340  616    19 l2CacheSize,
        Int(2 * MAX_BLOCK)                 => 344  624    57 maxThreadsPerMultiProcessor,
        Int(2 * MAX_BLOCK / wave)          =>   _  712    25 maxBlocksPerMultiProcessor,
        Int(ARCH_FEATURES)                 => 356 1428     _ arch,
        Int(1)                             => 360  576     8 concurrentKernels,
        Int(device as u32 + 1)             => 368  584    67 pciBusID,
        Int(1)                             => 388  400     3 canMapHostMemory,
        Size(i32::MAX as u64)              => 712  312    58 memPitch,
        Size(PITCH_ALIGNMENT)              => 720  368    81 textureAlignment,
        Size(PITCH_ALIGNMENT)              => 728  376    82 texturePitchAlignment,
        Int(ecc.into())                    => 740  580     0 ECCEnabled,
        Int(1)                             =>   _  384    12 deviceOverlap,
        Int(2)                             =>   _  600     2 asyncEngineCount,
        Int(1)                             =>   _  604    85 unifiedAddressing,
        Int(1)                             =>   _  628    78 streamPrioritiesSupported,
        Int(PLAYED.pcie_atomics.into())    =>   _  664    15 hostNativeAtomicSupported,
        Int(images.into())                 =>   _    _ 10014 imageSupport,
        Int(1)                             =>   _  684     4 canUseHostPointerForRegisteredMem,
        Int(1)                             =>   _  728    90 hostRegisterSupported,
        Int(1)                             =>   _  744    88 memoryPoolsSupported,
    })
}

fn lay_out<const SIZE: usize>(
    runtime: &Locked,
    out: Out<[u8; SIZE]>,
    ordinal: i32,
    offset: fn(&Property) -> Option<usize>,
) -> Result {
    out.require()?;
    let mut layout = [0; SIZE];
    for property in properties(runtime, ordinal)? {
        let bytes = match &property.0 {
            Value::Int(value) => bytemuck::bytes_of(value),
            Value::Size(value) => bytemuck::bytes_of(value),
            Value::Text(text) => text.as_bytes(),
        };
        if let Some(offset) = offset(&property) {
            layout[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }
    out.set(layout)
}

pub(super) fn r0000(runtime: &mut Locked, out: Out<[u8; 792]>, ordinal: i32) -> Result {
    lay_out(runtime, out, ordinal, |property| property.1)
}

pub(super) fn r0600(runtime: &mut Locked, out: Out<[u8; 1472]>, ordinal: i32) -> Result {
    lay_out(runtime, out, ordinal, |property| property.2)
}

pub(super) fn attribute(
    runtime: &mut Locked,
    out: Out<i32>,
    attribute: u32,
    ordinal: i32,
) -> Result {
    out.require()?;
    let properties = properties(runtime, ordinal)?;
    Code::InvalidValue.when(!matches!(attribute, 0..=90 | 10_000..=10_017))?;
    Code::InvalidValue.when(attribute == HOST_NATIVE_ATOMICS && !PLAYED.knows_of_host_atomics())?;
    let value = match properties
        .into_iter()
        .find(|property| property.3 == Some(attribute))
    {
        Some(Property(Value::Int(value), ..)) => value.into(),
        Some(Property(Value::Size(value), ..)) => value,
        _ => 0,
    };
    out.set(value.try_into().unwrap_or(i32::MAX))
}

pub(super) fn name(runtime: &mut Locked, out: Pointer, len: i32, ordinal: i32) -> Result {
    let mut name = device_name(runtime, runtime.ordinal(ordinal)?).into_bytes();
    Code::InvalidValue.when(out.0 == 0 || len <= 0)?;
    name.truncate(len as usize - 1);
    name.push(0);
    // SAFETY: the C caller passed room for `len` bytes, and the name is no longer.
    unsafe { std::ptr::copy_nonoverlapping(name.as_ptr(), out.0 as *mut u8, name.len()) };
    Ok(())
}

//! What a kernel file's CPU build prints. `kernels/cpu.h` writes these layouts.

use std::ffi::CStr;

use bytemuck::{Pod, Zeroable};
use redwave_harness::{Context, Result, bail, ensure};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Launch {
    name: [u8; 48],
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) traps: u32,
    results: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Expected {
    bits: u64,
    line: u32,
    /// Which of the values on that line it is.
    position: u8,
    ulps: u8,
    /// 0 for an integer.
    float_bits: u16,
}

pub(crate) struct Case {
    pub(crate) launch: Launch,
    pub(crate) expected: Vec<Expected>,
}

pub(crate) struct Reference {
    pub(crate) inputs: Vec<u8>,
    pub(crate) cases: Vec<Case>,
}

impl Reference {
    pub(crate) fn parse(mut bytes: &[u8]) -> Result<Self> {
        let size: u32 = take(&mut bytes)?;
        let inputs = bytes
            .split_off(..size as usize)
            .context("the inputs are cut short")?
            .to_vec();
        let mut cases = Vec::new();
        while !bytes.is_empty() {
            let launch: Launch = take(&mut bytes)?;
            ensure!(launch.results > 0, "{:?} expects nothing", launch.name());
            let expected = (0..launch.results)
                .map(|_| take(&mut bytes))
                .collect::<Result<_>>()?;
            cases.push(Case { launch, expected });
        }
        ensure!(!cases.is_empty(), "the file has no kernels");
        Ok(Self { inputs, cases })
    }
}

fn take<T: Pod>(bytes: &mut &[u8]) -> Result<T> {
    let taken = bytes
        .split_off(..size_of::<T>())
        .context("the reference is cut short")?;
    Ok(bytemuck::pod_read_unaligned(taken))
}

impl Launch {
    pub(crate) fn name(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.name)
            .expect("C++ refuses a name that leaves no room for its end")
    }
}

impl Case {
    /// Fails with the first wrong result of each expression in the source.
    pub(crate) fn compare(&self, results: &[u64]) -> Result {
        let mut wrong: Vec<_> = (self.expected.iter().zip(results).enumerate())
            .filter(|(_, (expected, result))| !expected.accepts(**result))
            .collect();
        let count = wrong.len();
        wrong.dedup_by_key(|(_, (expected, _))| (expected.line, expected.position));
        let described = wrong.iter().take(8).map(|(index, (Expected { bits, line, position, .. }, result))| {
            format!("\n  line {line}, value {position}: result {index} is {result:#x} instead of {bits:#x}")
        });
        if count > 0 {
            bail!("{count} results are wrong{}", described.collect::<String>());
        }
        Ok(())
    }
}

impl Expected {
    /// Any NaN stands for any other, since processors differ in the payloads that they give.
    fn accepts(&self, result: u64) -> bool {
        let infinity: u64 = match self.float_bits {
            16 => 0x7c00,
            32 => f32::INFINITY.to_bits().into(),
            64 => f64::INFINITY.to_bits(),
            _ => return result == self.bits,
        };
        let sign = 1 << (self.float_bits - 1);
        let is_nan = |bits: u64| (infinity + 1..sign).contains(&(bits & !sign));
        match (is_nan(self.bits), is_nan(result)) {
            (false, false) => result.abs_diff(self.bits) <= self.ulps.into(),
            (expected, given) => expected == given,
        }
    }
}

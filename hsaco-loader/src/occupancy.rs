//! How many of a kernel's waves fit on a SIMD at once.

use crate::{Kernel, TargetId};

/// Waves per SIMD, and the number that each resource alone would allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The waves that fit: the least of the bounds below. It is 0 if one workgroup's shared memory does not fit.
    pub waves_per_simd: u32,
    /// The processor's maximum.
    pub max_waves_per_simd: u32,
    /// The bound from vector registers.
    pub by_vgprs: u32,
    /// The bound from scalar registers.
    pub by_sgprs: u32,
    /// The bound from shared memory.
    pub by_lds: u32,
    /// The bound from fitting whole workgroups, each with a barrier.
    pub by_workgroup_size: u32,
}

impl Kernel {
    /// The occupancy on `target` by LLVM's model, for workgroups of `workgroup_size` threads that each have
    /// `dynamic_lds` bytes of launch-sized shared memory.
    pub fn occupancy(&self, target: &TargetId, workgroup_size: u32, dynamic_lds: u32) -> Occupancy {
        let resources = target.facts().resources;
        let max = resources.waves_per_simd;
        let (simds, units) = match (resources.paired, self.descriptor.workgroup_processor_mode()) {
            (true, true) => (4, 2),
            (true, false) => (2, 1),
            (false, _) => (4, 1),
        };

        let (lanes, halves) = if self.wavefront_size == 32 {
            (32, 2)
        } else {
            (64, 1)
        };
        let granules = self
            .vgpr_count
            .max(1)
            .div_ceil(resources.vgpr_granule * halves);
        let by_vgprs = (resources.vgprs / resources.vgpr_granule / granules).clamp(1, max);

        let steps = resources.sgpr_steps;
        let exceeded = steps.iter().filter(|&&step| self.sgpr_count > step).count() as u32;
        let by_sgprs = if steps.is_empty() {
            max
        } else {
            max.min(10 - exceeded)
        };

        let waves = workgroup_size.max(1).div_ceil(lanes);
        let per_simd = |workgroups: u32| workgroups.saturating_mul(waves).div_ceil(simds).min(max);
        // A workgroup of one wave needs no barrier.
        let barriers = if waves == 1 { u32::MAX } else { 16 * units };
        let by_workgroup_size = per_simd((max * simds / waves).min(barriers));
        let by_lds = match self.group_segment_size.saturating_add(dynamic_lds) {
            0 => max,
            bytes if bytes > resources.lds_bytes => 0,
            bytes => per_simd(resources.lds_bytes * units / bytes),
        };

        Occupancy {
            waves_per_simd: by_vgprs.min(by_sgprs).min(by_lds).min(by_workgroup_size),
            max_waves_per_simd: max,
            by_vgprs,
            by_sgprs,
            by_lds,
            by_workgroup_size,
        }
    }
}

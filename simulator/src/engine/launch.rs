//! A launch, and what the hardware and the runtime set up for it.

use hsaco_loader::Generation;

use super::constants::Constants;
use super::dispatch::Dispatch;
use super::finding::{Fault, Finding, Site};
use super::isa::{ADDS_LANE, Pair, SWIZZLED, Sgpr, Vgpr};
use super::ops::rounding::Mode;
use super::processor::Family;
use super::program::Kernel;
use super::row::POISON;
use super::wave::{Scalars, Status, Wave};

const MAX_THREADS: u64 = 1024;
/// The most private memory that the hardware can give a thread, on any family.
const MAX_PRIVATE_BYTES: u32 = 1 << 21;

/// A valid [`Dispatch`], and the state that each of its waves starts from.
pub(super) struct Launch<'a> {
    pub(super) dispatch: &'a Dispatch<'a>,
    pub(super) constants: Constants,
    pub(super) workgroups: u64,
    pub(super) shared_bytes: u32,
    /// For each thread; a multiple of four.
    pub(super) private_bytes: u32,
    pub(super) wave_size: usize,
    /// For each wave of a workgroup, its lanes' packed thread ids and the lanes that exist.
    pub(super) waves: Vec<([u32; 64], u64)>,
    scalars: Scalars,
    /// Where the workgroup's x, y and z and the wave's number go, before RDNA4.
    system: [Sgpr; 4],
    mode: Mode,
    /// How many VGPRs and AGPRs the descriptor asks for.
    registers: [u16; 2],
}

impl<'a> Launch<'a> {
    pub(super) fn new(dispatch: &'a Dispatch<'a>) -> Result<Self, Fault> {
        let Dispatch {
            kernel,
            grid,
            block,
            ..
        } = *dispatch;
        let (descriptor, processor) = (&kernel.metadata.descriptor, kernel.processor);
        let product = |axes: [u32; 3]| {
            axes.into_iter()
                .try_fold(1u64, |product, axis| product.checked_mul(axis.into()))
        };
        let invalid = |why: String| Err(Fault::InvalidLaunch(why));
        let Some(threads @ 1..=MAX_THREADS) = product(block) else {
            return invalid(format!(
                "a block of {block:?} does not have 1 to {MAX_THREADS} threads"
            ));
        };
        let Some(workgroups) = product(grid) else {
            return invalid(format!("a grid of {grid:?} has too many blocks"));
        };
        if processor.family == Family::Rdna4 && grid[1].max(grid[2]) > 1 << 16 {
            return invalid(format!(
                "{} numbers blocks along y and z with 16 bits, and the grid is {grid:?}",
                processor.name
            ));
        }
        let shared_bytes = descriptor
            .group_segment_size
            .saturating_add(dispatch.dynamic_shared_bytes);
        if shared_bytes > processor.lds_bytes {
            return invalid(format!(
                "it needs {shared_bytes} bytes of shared memory, and {} has {}",
                processor.name, processor.lds_bytes
            ));
        }
        let stack = if kernel.metadata.uses_dynamic_stack {
            dispatch.options.stack_bytes
        } else {
            0
        };
        let private_bytes = descriptor.private_segment_size.max(stack);
        if private_bytes > MAX_PRIVATE_BYTES {
            return invalid(format!(
                "it needs {private_bytes} bytes of private memory for each thread"
            ));
        }
        let private_bytes = private_bytes.next_multiple_of(4);

        let wave_size = kernel.metadata.wavefront_size as usize;
        let constants = Constants::new(dispatch, shared_bytes, private_bytes)?;
        let (scalars, system) = initial_scalars(kernel, &constants, private_bytes);
        Ok(Self {
            dispatch,
            constants,
            workgroups,
            shared_bytes,
            private_bytes,
            wave_size,
            waves: thread_ids(block, threads as usize, wave_size, last_axis(kernel)),
            scalars,
            system,
            mode: initial_mode(kernel),
            registers: granted_registers(kernel),
        })
    }

    /// The coordinates of the workgroup with this number.
    pub(super) fn block(&self, workgroup: u64) -> [u32; 3] {
        coordinates(workgroup, self.dispatch.grid)
    }

    /// Names a thread, given its number within its workgroup, at instruction `pc`.
    pub(super) fn site(&self, workgroup: u64, thread: usize, pc: usize) -> Box<Site> {
        Box::new(Site {
            block: self.block(workgroup),
            thread: coordinates(thread as u64, self.dispatch.block),
            location: self.dispatch.kernel.code.locate(pc),
        })
    }

    pub(super) fn finding(&self, fault: Fault, site: Box<Site>) -> Finding {
        Finding {
            fault: Box::new(fault),
            kernel: self.dispatch.kernel.metadata.name.clone(),
            site: Some(site),
        }
    }

    /// How many rows a wave's vector file needs.
    pub(super) fn rows(&self) -> usize {
        self.dispatch
            .kernel
            .code
            .rows
            .max(Vgpr::V0.plus(self.registers[0]).row())
    }

    /// Makes `wave` into wave `index` of the workgroup at `block`, about to start.
    #[inline(always)]
    pub(super) fn start(&self, wave: &mut Wave, block: [u32; 3], index: usize) {
        let (ids, exec) = &self.waves[index];
        let (kernel, scalars) = (self.dispatch.kernel, &mut wave.scalars);
        const USED: usize = Sgpr::SINK.0 as usize;
        scalars.0[..USED].copy_from_slice(&self.scalars.0[..USED]);
        scalars.set(Pair::result(Sgpr::EXEC, true), *exec);
        let (number, count) = (index as u32, self.waves.len() as u32);
        if kernel.processor.family == Family::Rdna4 {
            // A kernel that does not ask for z reads the whole register as y.
            let z = if self.system[2] == Sgpr::SINK {
                0
            } else {
                block[2]
            };
            scalars[Sgpr::TTMP.plus(7)] = block[1] | z << 16;
            scalars[Sgpr::TTMP.plus(8)] = number << 25;
            scalars[Sgpr::TTMP.plus(9)] = block[0];
        } else {
            let info = u32::from(index == 0) << 31 | number << 20 | number << 6 | count;
            for (register, value) in self
                .system
                .into_iter()
                .zip([block[0], block[1], block[2], info])
            {
                scalars[register] = value;
            }
        }
        for (rows, ids) in wave.banks.iter_mut().zip(ids.as_chunks().0) {
            for (first, count) in [Vgpr::V0, Vgpr::A0].into_iter().zip(self.registers) {
                for row in rows.iter_mut().skip(first.row()).take(count.into()) {
                    row.fill(POISON);
                }
            }
            if kernel.processor.packs_thread_ids() {
                rows[Vgpr::V0.row()].0 = *ids;
            } else {
                for axis in 0..=last_axis(kernel) {
                    rows[Vgpr::V0.row() + axis as usize].0 = ids.map(|id| id >> (10 * axis) & 1023);
                }
            }
        }
        wave.private.fill(POISON);
        (wave.pc, wave.mode, wave.indexing, wave.status) =
            (kernel.entry, self.mode, false, Status::default());
    }
}

fn coordinates(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    if index < width {
        return [index as u32, 0, 0];
    }
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
    .map(|axis| axis as u32)
}

/// The last axis whose id the kernel asks for.
fn last_axis(kernel: &Kernel) -> u32 {
    (kernel.metadata.descriptor.rsrc2 >> 11 & 3).min(2)
}

fn thread_ids(
    block: [u32; 3],
    threads: usize,
    wave_size: usize,
    last_axis: u32,
) -> Vec<([u32; 64], u64)> {
    let packed = |thread: usize| {
        (0..=last_axis)
            .zip(coordinates(thread as u64, block))
            .map(|(axis, id)| id << (10 * axis))
            .sum()
    };
    let wave = |first: usize| {
        let lanes = wave_size.min(threads - first);
        (
            std::array::from_fn(|lane| {
                if lane < lanes {
                    packed(first + lane)
                } else {
                    POISON
                }
            }),
            u64::MAX >> (64 - lanes),
        )
    };
    (0..threads).step_by(wave_size).map(wave).collect()
}

/// The scalar file as the descriptor asks for it, and the registers that differ from wave to wave.
fn initial_scalars(
    kernel: &Kernel,
    constants: &Constants,
    private_bytes: u32,
) -> (Scalars, [Sgpr; 4]) {
    let descriptor = &kernel.metadata.descriptor;
    let address = |address: u64| [address as u32, (address >> 32) as u32];
    // In the order of their bits in the descriptor.
    let user: [&[u32]; 7] = [
        &[0, SWIZZLED, u32::MAX, ADDS_LANE],
        &address(constants.packet()),
        &address(constants.queue()),
        &address(constants.arguments()),
        &[0, 0], // The dispatch's id.
        &[0, 0], // Where flat scratch starts.
        &[private_bytes],
    ];
    let enabled = (0..)
        .zip(user)
        .filter(|(bit, _)| descriptor.code_properties >> bit & 1 == 1);
    let (preloaded, first) = (
        descriptor.kernarg_preload & 0x7f,
        descriptor.kernarg_preload >> 7,
    );
    let words = enabled.flat_map(|(_, words)| words).chain(
        constants
            .argument_words()
            .iter()
            .skip(first.into())
            .take(preloaded.into()),
    );
    let mut scalars = Scalars([POISON; 256]);
    for (slot, word) in scalars.0[..Sgpr::GENERAL.into()].iter_mut().zip(words) {
        *slot = *word;
    }
    (scalars[Sgpr::ZERO], scalars[Sgpr::SCC]) = (0, 0);

    let mut next = Sgpr((descriptor.rsrc2 >> 1 & 31) as u8);
    let system = [7, 8, 9, 10].map(|bit| match descriptor.rsrc2 >> bit & 1 {
        0 => Sgpr::SINK,
        _ => {
            next = next.plus(1);
            Sgpr(next.0 - 1)
        }
    });
    if kernel.processor.has_scratch_offset() && descriptor.rsrc2 & 1 == 1 {
        // The wave's offset into private memory. Each wave has private memory of its own here.
        scalars[next] = 0;
    }
    (scalars, system)
}

fn initial_mode(kernel: &Kernel) -> Mode {
    let rsrc1 = kernel.metadata.descriptor.rsrc1;
    let copied = |bit: u32, flag: u32| if rsrc1 >> bit & 1 == 1 { flag } else { 0 };
    let nan_rules = match kernel.processor.family {
        Family::Rdna4 => Mode::DX10_CLAMP,
        _ => copied(21, Mode::DX10_CLAMP) | copied(23, Mode::IEEE),
    };
    Mode(rsrc1 >> 12 & 0xff | nan_rules | copied(26, Mode::FP16_OVERFLOW))
}

fn granted_registers(kernel: &Kernel) -> [u16; 2] {
    let descriptor = &kernel.metadata.descriptor;
    let granules = (descriptor.rsrc1 & 63) as u16 + 1;
    match (kernel.processor.generation, kernel.metadata.wavefront_size) {
        // The accumulators have a file of their own, and a wave gets as much of each.
        (Generation::Cdna1, _) => [granules * 4; 2],
        (Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4, _) => {
            let vgprs = ((descriptor.rsrc3 & 63) as u16 + 1) * 4;
            [vgprs, (granules * 8).saturating_sub(vgprs)]
        }
        (_, 32) => [(granules * 8).min(256), 0],
        _ => [granules * 4, 0],
    }
}

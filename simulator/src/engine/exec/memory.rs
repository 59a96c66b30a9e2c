//! The one path of every vector memory access: it is checked, shown to the observer, and then made.

use std::sync::atomic::{Ordering, fence};

use super::address::{Bank, Targets};
use super::transfer::{Pointers, Transfer};
use super::{Core, Running};
use crate::engine::cpu::prefetch;
use crate::engine::finding::{Checked, Fault};
use crate::engine::isa::{Action, Direction, MemoryOp, Scalar, Scope, Space, Vgpr};
use crate::engine::observer::Access;
use crate::engine::row::{Addresses, LANES, Row, lanes_of, merge};

/// For each size of access, the offsets of lanes that follow one another.
static RAMPS: [Addresses; 17] = {
    let (mut ramps, mut index) = ([[0; LANES]; 17], 0);
    while index < 17 * LANES {
        ramps[index / LANES][index % LANES] = (index / LANES * (index % LANES)) as u64;
        index += 1;
    }
    ramps
};

/// How far past a contiguous access the lines are that later waves will want.
const PREFETCH_BYTES: u64 = 512;

/// An access by some lanes of one bank to one space.
#[derive(Clone, Copy)]
struct Request<'a> {
    pc: usize,
    bank: usize,
    space: Space,
    lanes: u32,
    addresses: &'a Addresses,
    action: &'a Action,
    bytes: u8,
    scope: Scope,
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn memory(&mut self, running: &mut Running, op: &MemoryOp, pc: usize) -> Checked {
        self.order(op.action.direction(), op.scope);
        let exec = running.wave.exec();
        for index in 0..running.wave.banks.len() {
            let lanes = (exec >> (LANES * index)) as u32;
            if lanes == 0 {
                continue;
            }
            let wave = &*running.wave;
            let bank = Bank {
                index,
                wave_size: wave.lanes(),
                rows: &wave.banks[index],
                scalars: &wave.scalars,
            };
            let mut addresses = [0; LANES];
            let targets = bank.addresses(&op.address, &mut addresses)?;
            let MemoryOp {
                ref action,
                bytes,
                scope,
                ..
            } = *op;
            let request = Request {
                pc,
                bank: index,
                space: Space::Global,
                lanes,
                addresses: &addresses,
                action,
                bytes,
                scope,
            };
            match (targets, &op.second) {
                (Targets::All(space), None) => {
                    self.access(running, Request { space, ..request })?
                }
                (Targets::Flat { shared, private }, _) => {
                    for (space, within) in [
                        (Space::Global, !(shared | private)),
                        (Space::Shared, shared),
                        (Space::Private, private),
                    ] {
                        self.access_apart(
                            running,
                            Request {
                                space,
                                lanes: lanes & within,
                                ..request
                            },
                        )?;
                    }
                }
                (Targets::Buffer { limit }, _) => self.buffer(running, request, limit)?,
                (Targets::All(space), Some((address, action))) => {
                    // The first result may overwrite the address.
                    let mut addresses = [0; LANES];
                    bank.addresses(address, &mut addresses)?;
                    self.access_apart(running, Request { space, ..request })?;
                    self.access_apart(
                        running,
                        Request {
                            space,
                            addresses: &addresses,
                            action,
                            ..request
                        },
                    )?;
                }
            }
            if let Some(start) = op.into_shared {
                self.pass_to_shared(running, request, start)?;
            }
        }
        Ok(())
    }

    /// Finishes a load into shared memory. Each lane has a word there, or four if it needs more.
    #[cold]
    fn pass_to_shared(&mut self, running: &mut Running, load: Request, start: Scalar) -> Checked {
        let (start, bytes) = (running.wave.scalars.value(start) as u32, load.bytes.max(4));
        let stride = u32::from(bytes.next_power_of_two());
        let address = |lane| start.wrapping_add(stride * (LANES * load.bank + lane) as u32);
        let store = Request {
            space: Space::Shared,
            addresses: &std::array::from_fn(|lane| address(lane).into()),
            action: &Action::Store {
                data: Vgpr::RESULTS,
                high_half: false,
            },
            bytes,
            ..load
        };
        self.access_apart(running, store)
    }

    /// A coherent load must not pass this wave's earlier stores, which the CPU would let it do.
    #[inline(always)]
    pub(super) fn order(&mut self, direction: Direction, scope: Scope) {
        if scope >= Scope::Device && direction != Direction::Write {
            self.polled = true;
            fence(Ordering::SeqCst);
        }
    }

    /// A buffer's range is checked a word at a time.
    fn buffer(&mut self, running: &mut Running, request: Request, limit: u64) -> Checked {
        let atomic = request.action.direction() == Direction::Atomic;
        let bytes = if atomic {
            request.bytes
        } else {
            request.bytes.min(4)
        };
        for word in 0..u16::from(request.bytes / bytes) {
            let addresses = request
                .addresses
                .map(|address| address + 4 * u64::from(word));
            let inside =
                lanes_of(request.lanes).filter(|&lane| addresses[lane] + u64::from(bytes) <= limit);
            let lanes: u32 = inside.map(|lane| 1 << lane).sum();
            let mut action = *request.action;
            if let Action::Load {
                result: register, ..
            }
            | Action::Store { data: register, .. } = &mut action
            {
                *register = register.plus(word);
            }
            self.access_apart(
                running,
                Request {
                    lanes,
                    addresses: &addresses,
                    action: &action,
                    bytes,
                    ..request
                },
            )?;
            let (rows, outside) = (
                &mut running.wave.banks[request.bank],
                request.lanes & !lanes,
            );
            match action {
                Action::Load { result, half, .. } => {
                    super::transfer::deliver(&mut rows[result.row()], &Row::splat(0), half, outside)
                }
                Action::Atomic {
                    result: Some(result),
                    ..
                } => {
                    for row in &mut rows[result.row()..][..usize::from(bytes / 4)] {
                        merge(row, &Row::splat(0), outside);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// [`Self::access`] as a call, for the rarer cases.
    fn access_apart(&mut self, running: &mut Running, request: Request) -> Checked {
        if request.lanes == 0 {
            return Ok(());
        }
        self.units.run(
            #[inline(always)]
            || self.access(running, request),
        )
    }

    #[inline(always)]
    fn access(&mut self, running: &mut Running, request: Request) -> Checked {
        let Request {
            pc,
            bank,
            space,
            lanes,
            addresses,
            action,
            bytes,
            scope,
        } = request;
        let (size, direction) = (u64::from(bytes), action.direction());
        let first = addresses[0];
        let stray = addresses
            .iter()
            .zip(&RAMPS[usize::from(bytes)])
            .fold(0, |stray, (address, step)| {
                stray | (address ^ first.wrapping_add(*step))
            });
        let contiguous = stray == 0 && lanes == u32::MAX && space != Space::Private;

        let (base, lane_stride) = match space {
            Space::Global => {
                if contiguous
                    && self
                        .regions
                        .find(pc, first, size * LANES as u64, direction)
                        .is_ok()
                {
                    prefetch(first + PREFETCH_BYTES);
                    prefetch(first + PREFETCH_BYTES + 64);
                } else {
                    self.check_global(&request)?;
                }
                (0, 0)
            }
            Space::Shared => {
                check_local(&request, self.launch.shared_bytes)?;
                (running.shared.as_mut_ptr().expose_provenance(), 0)
            }
            Space::Private => {
                let stride = self.launch.private_bytes;
                check_local(&request, stride)?;
                let start = running.wave.private.as_mut_ptr().expose_provenance();
                (start + bank * LANES * stride as usize, stride as usize)
            }
        };
        if direction == Direction::Atomic
            && let Some(lane) = lanes_of(lanes).find(|&lane| addresses[lane] & (size - 1) != 0)
        {
            return Err(Fault::MisalignedAtomic {
                address: addresses[lane],
                bytes: bytes.into(),
            }
            .in_lane(LANES * bank + lane));
        }
        if let Some(observer) = &mut self.observer {
            let first_lane = Some(LANES * bank);
            observer.access(
                running.id,
                &Access {
                    pc,
                    space,
                    direction,
                    scope,
                    bytes,
                    first_lane,
                    lanes,
                    addresses,
                    action: Some(action),
                    wave: running.wave,
                },
            )?;
        }
        let pointers = Pointers {
            base,
            lane_stride,
            addresses,
            contiguous,
        };
        let transfer = Transfer {
            pointers,
            lanes,
            bytes,
            rows: &mut running.wave.banks[bank],
        };
        // SAFETY: each active lane's bytes were just found in memory that outlives the launch, and
        // an atomic's address to be aligned.
        unsafe { transfer.run(action, space == Space::Global) };
        Ok(())
    }

    #[inline(always)]
    fn check_global(&mut self, request: &Request) -> Checked {
        let Request {
            pc,
            lanes,
            addresses,
            ..
        } = *request;
        let (size, direction) = (u64::from(request.bytes), request.action.direction());
        let mut unchecked = lanes;
        while unchecked != 0 {
            let lane = unchecked.trailing_zeros() as usize;
            let address = addresses[lane];
            let region = self
                .regions
                .find(pc, address, size, direction)
                .map_err(|error| {
                    Fault::Global {
                        direction,
                        address,
                        bytes: size as u32,
                        error,
                    }
                    .in_lane(LANES * request.bank + lane)
                })?;
            let last = region.len - size;
            unchecked &= beyond(addresses, region.base, last);
        }
        Ok(())
    }
}

/// The lanes whose address is not within `last` bytes from `base`.
#[inline(always)]
fn beyond(addresses: &Addresses, base: u64, last: u64) -> u32 {
    (0..LANES).fold(0, |lanes, lane| {
        lanes | u32::from(addresses[lane].wrapping_sub(base) > last) << lane
    })
}

/// Checks an access to `size` bytes of shared or private memory.
#[inline(always)]
fn check_local(request: &Request, size: u32) -> Checked {
    let bytes = u32::from(request.bytes);
    match size
        .checked_sub(bytes)
        .map_or(u32::MAX, |last| beyond(request.addresses, 0, last.into()))
        & request.lanes
    {
        0 => Ok(()),
        suspects => blame_local(request, suspects, size),
    }
}

#[cold]
fn blame_local(request: &Request, suspects: u32, size: u32) -> Checked {
    let Request {
        space, addresses, ..
    } = *request;
    let (bytes, direction) = (u32::from(request.bytes), request.action.direction());
    // LLVM may widen an aligned LDS read to the next power of two. Shared memory is padded for it.
    let widened = |address: u64| {
        (space, direction) == (Space::Shared, Direction::Read)
            && address.is_multiple_of(bytes.next_power_of_two().into())
            && address.saturating_add((bytes / 2).into()) < size.into()
    };
    match lanes_of(suspects).find(|&lane| !widened(addresses[lane])) {
        None => Ok(()),
        Some(lane) => {
            let offset = (addresses[lane] as i32).into();
            Err(Fault::OutOfBounds {
                space,
                direction,
                offset,
                bytes,
                size,
            }
            .in_lane(LANES * request.bank + lane))
        }
    }
}

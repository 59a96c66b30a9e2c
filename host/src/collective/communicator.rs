//! One rank's calls.

use std::any::type_name;
use std::ffi::{c_int, c_void};
use std::fmt;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::agreement::{Agreement, Channel};
use super::{CollectiveError, Collectives, Id};
use crate::arg::{Number, NumberKind, Read, Write};
use crate::memory::{Access, Mode, Region};
use crate::raw::rccl::{Comm, Rccl, UniqueId};
use crate::stream::Role;
use crate::{Error, Result, Stream, lock};

/// `ncclUint8`, as which all but reductions move their elements.
const BYTES: c_int = 1;

/// How an all-reduce combines the ranks' elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Reduction {
    Sum = 0,
    Product = 1,
    Max = 2,
    Min = 3,
}

/// One rank of a group of GPUs. Its calls are queued on its stream, and ordered with their buffers' other uses.
///
/// Every rank must make the same collective calls in the same order, and each send needs its receive. Dropping it
/// waits for its stream.
pub struct Communicator {
    library: Collectives,
    handle: Comm,
    stream: Stream,
    agreement: Arc<Mutex<Agreement>>,
    rank: usize,
    ranks: usize,
}

// SAFETY: RCCL lets any thread use a communicator, one at a time.
unsafe impl Send for Communicator {}
// SAFETY: no method uses the handle through `&self`.
unsafe impl Sync for Communicator {}

impl Collectives {
    /// Becomes `rank` of `ranks`, on the stream's device. It returns once all have, so each needs a thread or a process.
    pub fn join(&self, stream: &Stream, id: Id, rank: usize, ranks: usize) -> Result<Communicator> {
        if stream.device().platform() != self.platform {
            return Err(Error::DifferentRuntimes);
        }
        let count = c_int::try_from(ranks).ok().filter(|_| rank < ranks);
        let count = count.ok_or(CollectiveError::NoSuchRank { rank, ranks })?;
        stream.live_queue("a new communicator")?;
        let (agreement, mut handle) = (Agreement::join(id, rank), std::ptr::null_mut());
        let _current = stream.device().enter()?;
        // SAFETY: the device is current, and the call writes only the handle.
        let code = unsafe {
            (self.table.ncclCommInitRank)(&mut handle, count, UniqueId(id.0), rank as c_int)
        };
        self.check("ncclCommInitRank", code)?;
        Ok(Communicator {
            library: self.clone(),
            handle,
            stream: stream.share(Role::Plain),
            agreement,
            rank,
            ranks,
        })
    }
}

impl Communicator {
    /// Its number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// Sets each element of `result` to the reduction of that element of every rank's `own`.
    pub fn all_reduce<T: Number>(
        &mut self,
        own: impl Read<T>,
        mut result: impl Write<T>,
        how: Reduction,
    ) -> Result<()> {
        check_length(result.len(), own.len())?;
        self.reduce::<T>(own.view().region, result.view_mut().region, how)
    }

    /// As [`all_reduce`](Self::all_reduce), with one buffer for both.
    pub fn all_reduce_in_place<T: Number>(
        &mut self,
        mut elements: impl Write<T>,
        how: Reduction,
    ) -> Result<()> {
        let region = elements.view_mut().region;
        self.reduce::<T>(region, region, how)
    }

    fn reduce<T: Number>(
        &mut self,
        own: Region<'_>,
        result: Region<'_>,
        how: Reduction,
    ) -> Result<()> {
        let (kind, len) = (data_type::<T>()?, own.bytes / size_of::<T>());
        let call = format!("the {how:?} of {len} `{}`", type_name::<T>());
        let accesses = vec![own.access(Mode::Read), result.access(Mode::Write)];
        self.queue(
            &[(Channel::Everyone, call)],
            accesses,
            |rccl, comm, stream| {
                // SAFETY: both have `len` elements.
                let code = unsafe {
                    (rccl.ncclAllReduce)(at(own), at(result), len, kind, how as c_int, comm, stream)
                };
                ("ncclAllReduce", code)
            },
        )
    }

    /// Sets every rank's `elements` to those of `root`.
    pub fn broadcast<T: Pod>(&mut self, mut elements: impl Write<T>, root: usize) -> Result<()> {
        let (region, from) = (elements.view_mut().region, self.peer(root)?);
        let call = format!("a broadcast of {} bytes from rank {root}", region.bytes);
        let mode = if root == self.rank {
            Mode::Update
        } else {
            Mode::Overwrite
        };
        self.queue(
            &[(Channel::Everyone, call)],
            vec![region.access(mode)],
            |rccl, comm, stream| {
                // SAFETY: the buffer has that many bytes.
                let code = unsafe {
                    (rccl.ncclBroadcast)(
                        at(region),
                        at(region),
                        region.bytes,
                        BYTES,
                        from,
                        comm,
                        stream,
                    )
                };
                ("ncclBroadcast", code)
            },
        )
    }

    /// Sets `all` to every rank's `own`, in the order of the ranks.
    pub fn all_gather<T: Pod>(&mut self, own: impl Read<T>, mut all: impl Write<T>) -> Result<()> {
        check_length(all.len(), own.len().saturating_mul(self.ranks))?;
        let (own, all) = (own.view().region, all.view_mut().region);
        let call = format!("a gathering of {} bytes from each", own.bytes);
        let accesses = vec![own.access(Mode::Read), all.access(Mode::Overwrite)];
        self.queue(
            &[(Channel::Everyone, call)],
            accesses,
            |rccl, comm, stream| {
                // SAFETY: `all` has room for that many bytes from each rank.
                let code = unsafe {
                    (rccl.ncclAllGather)(at(own), at(all), own.bytes, BYTES, comm, stream)
                };
                ("ncclAllGather", code)
            },
        )
    }

    /// Sends `elements` to a rank that receives as many. Later work on the stream waits until it does.
    pub fn send<T: Pod>(&mut self, elements: impl Read<T>, to: usize) -> Result<()> {
        self.transfer(Some((elements.view().region, to)), None)
    }

    /// Receives what a rank sends.
    pub fn receive<T: Pod>(&mut self, mut elements: impl Write<T>, from: usize) -> Result<()> {
        self.transfer(None, Some((elements.view_mut().region, from)))
    }

    /// Sends and receives at once, so that ranks which swap with each other, or in a ring, do not wait for ever.
    pub fn exchange<T: Pod>(
        &mut self,
        sent: impl Read<T>,
        to: usize,
        mut received: impl Write<T>,
        from: usize,
    ) -> Result<()> {
        if to == self.rank && from == self.rank {
            check_length(received.len(), sent.len())?;
        }
        self.transfer(
            Some((sent.view().region, to)),
            Some((received.view_mut().region, from)),
        )
    }

    fn transfer(
        &mut self,
        sent: Option<(Region<'_>, usize)>,
        received: Option<(Region<'_>, usize)>,
    ) -> Result<()> {
        let rank = self.rank;
        let is_own = |side: Option<(Region<'_>, usize)>| side.is_some_and(|(_, peer)| peer == rank);
        if is_own(sent) != is_own(received) {
            return Err(CollectiveError::ToItself.into());
        }
        let (mut calls, mut accesses) = (Vec::new(), Vec::new());
        for (side, mode) in [(sent, Mode::Read), (received, Mode::Overwrite)] {
            let Some((region, peer)) = side else { continue };
            self.peer(peer)?;
            let (from, to) = if mode == Mode::Read {
                (rank, peer)
            } else {
                (peer, rank)
            };
            if from != to {
                calls.push((
                    Channel::Messages { from, to },
                    format!("a message of {} bytes", region.bytes),
                ));
            }
            accesses.push(region.access(mode));
        }
        // SAFETY: each buffer has that many bytes, and the group is closed whatever its calls return.
        self.queue(&calls, accesses, |rccl, comm, stream| unsafe {
            let started = (rccl.ncclGroupStart)();
            if started != 0 {
                return ("ncclGroupStart", started);
            }
            let codes = [
                (
                    "ncclSend",
                    sent.map_or(0, |(it, to)| {
                        (rccl.ncclSend)(at(it), it.bytes, BYTES, to as c_int, comm, stream)
                    }),
                ),
                (
                    "ncclRecv",
                    received.map_or(0, |(it, from)| {
                        (rccl.ncclRecv)(at(it), it.bytes, BYTES, from as c_int, comm, stream)
                    }),
                ),
                ("ncclGroupEnd", (rccl.ncclGroupEnd)()),
            ];
            codes
                .into_iter()
                .find(|(_, code)| *code != 0)
                .unwrap_or_default()
        })
    }

    fn peer(&self, rank: usize) -> Result<c_int> {
        let ranks = self.ranks;
        Ok((rank < ranks)
            .then_some(rank as c_int)
            .ok_or(CollectiveError::NoSuchRank { rank, ranks })?)
    }

    /// `make` gives the name and the code of its call, and must touch no memory beyond `accesses`.
    fn queue(
        &mut self,
        calls: &[(Channel, String)],
        accesses: Vec<Access<'_>>,
        make: impl FnOnce(&Rccl, Comm, *mut c_void) -> (&'static str, u32),
    ) -> Result<()> {
        for access in &accesses {
            access.allocation.check_reach(self.stream.device())?;
        }
        self.stream.foreign_on(accesses).run(|stream| {
            lock(&self.agreement).enter(self.rank, calls)?;
            let (call, code) = make(&self.library.table, self.handle, stream);
            self.library.check(call, code)
        })?
    }
}

fn at(region: Region<'_>) -> *mut c_void {
    region.device_address().0
}

fn check_length(found: usize, wanted: usize) -> Result<()> {
    Ok((found == wanted)
        .then_some(())
        .ok_or(CollectiveError::Length { found, wanted })?)
}

/// Its `ncclDataType_t`.
fn data_type<T: Number>() -> Result<c_int> {
    Ok(match (T::KIND, size_of::<T>()) {
        (NumberKind::Signed, 1) => 0,
        (NumberKind::Unsigned, 1) => BYTES,
        (NumberKind::Signed, 4) => 2,
        (NumberKind::Unsigned, 4) => 3,
        (NumberKind::Signed, 8) => 4,
        (NumberKind::Unsigned, 8) => 5,
        (NumberKind::Float, 2) => 6,
        (NumberKind::Float, 4) => 7,
        (NumberKind::Float, 8) => 8,
        (NumberKind::BrainFloat, 2) => 9,
        _ => return Err(CollectiveError::Type(type_name::<T>()).into()),
    })
}

impl Drop for Communicator {
    fn drop(&mut self) {
        let device = self.stream.device();
        let destroyed = self.stream.queue().finish().and_then(|_| {
            let _current = device.enter()?;
            // SAFETY: the handle is live, and its work has finished.
            let code = unsafe { (self.library.table.ncclCommDestroy)(self.handle) };
            self.library.check("ncclCommDestroy", code)
        });
        if let Err(error) = destroyed {
            device.0.cleanup.defer(error);
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank)
            .field("ranks", &self.ranks)
            .finish_non_exhaustive()
    }
}

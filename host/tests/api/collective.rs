//! The communicator: over the real library on a GPU, and over a stand-in for one rank on the simulator.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

use half::{bf16, f16};
use redwave::arg::Number;
use redwave::collective::{CollectiveError, Collectives, Communicator, Id, Reduction};
use redwave::raw::Library;
use redwave::raw::rccl::{Comm, UniqueId};
use redwave::{Error, Platform, Stream};
use redwave_harness::{Result, Skip, Test, tests};

use crate::support::{assert_fails, gpu, peer_of, sim_function, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let mut all = tests![
        one_rank_over_the_real_library,
        bad_arguments_are_refused,
        the_ranks_of_one_process_must_agree,
    ];
    let checked = Test::new("one_rank_over_a_stand_in", || {
        one_rank(&stand_in()?, &simulated()?.stream()?)
    });
    let missing = tests![a_missing_library_says_what_to_install].remove(0);
    all.push(checked.alone(&[("REDWAVE_SIM_CHECK", "all")]));
    all.push(missing.alone(&[("REDWAVE_RCCL_LIBRARY", "/no such/librccl.so")]));
    all
}

type Pointer = *mut c_void;

thread_local!(static SENT: Cell<Pointer> = const { Cell::new(std::ptr::null_mut()) });

/// Queues a copy, as a collective of one rank does.
unsafe fn copy(from: Pointer, to: Pointer, bytes: usize, stream: Pointer) -> u32 {
    type Copy = unsafe extern "C" fn(Pointer, Pointer, usize, u32, Pointer) -> u32;
    if from == to || from.is_null() {
        return 0;
    }
    // SAFETY: this is the function's type, and both buffers have that many bytes.
    unsafe { sim_function::<Copy>("hipMemcpyAsync")(to, from, bytes, 4, stream) }
}

unsafe extern "C" fn reduce(
    from: Pointer,
    to: Pointer,
    len: usize,
    kind: c_int,
    _: c_int,
    _: Comm,
    stream: Pointer,
) -> u32 {
    // SAFETY: as RCCL's caller promises.
    unsafe {
        copy(
            from,
            to,
            len * [1, 1, 4, 4, 8, 8, 2, 4, 8, 2][kind as usize],
            stream,
        )
    }
}

unsafe extern "C" fn gather(
    from: Pointer,
    to: Pointer,
    bytes: usize,
    _: c_int,
    _: Comm,
    stream: Pointer,
) -> u32 {
    // SAFETY: as RCCL's caller promises.
    unsafe { copy(from, to, bytes, stream) }
}

extern "C" fn send(from: Pointer, _: usize, _: c_int, peer: c_int, _: Comm, _: Pointer) -> u32 {
    SENT.set(from);
    if peer == 2 { 6 } else { 0 }
}

unsafe extern "C" fn receive(
    to: Pointer,
    bytes: usize,
    _: c_int,
    _: c_int,
    _: Comm,
    stream: Pointer,
) -> u32 {
    // SAFETY: a send of as many bytes came before in the group, or none did.
    unsafe { copy(SENT.take(), to, bytes, stream) }
}

fn stand_in() -> redwave::Result<Collectives> {
    extern "C" fn new_id(_: *mut UniqueId) -> u32 {
        0
    }
    extern "C" fn join(_: *mut Comm, _: c_int, _: UniqueId, _: c_int) -> u32 {
        0
    }
    extern "C" fn destroy(_: Comm) -> u32 {
        0
    }
    extern "C" fn group() -> u32 {
        0
    }
    extern "C" fn end_group() -> u32 {
        SENT.take();
        0
    }
    extern "C" fn describe(_: u32) -> *const c_char {
        c"remote process exited".as_ptr()
    }
    let lookup = |name: &str| {
        Some(match name.strip_prefix("nccl")? {
            "GetUniqueId" => new_id as *const c_void,
            "CommInitRank" => join as _,
            "CommDestroy" => destroy as _,
            "AllReduce" | "Broadcast" => reduce as _,
            "AllGather" => gather as _,
            "Send" => send as _,
            "Recv" => receive as _,
            "GroupStart" => group as _,
            "GroupEnd" => end_group as _,
            "GetErrorString" => describe as _,
            _ => return None,
        })
    };
    // SAFETY: each function has its original's type, and works on the simulator.
    unsafe { Collectives::from_library(Platform::Sim, Library::from_lookup("a stand-in", lookup)) }
}

fn one_rank_over_the_real_library() -> Result {
    let gpu = gpu()?;
    match (gpu.platform(), Collectives::open(gpu.platform())) {
        (Platform::Sim, _) => Err(Skip::Hardware("RCCL needs a GPU".to_owned()).into()),
        (_, Err(missing)) => Err(Skip::Tool(missing.to_string()).into()),
        (_, Ok(library)) => one_rank(&library, &gpu.stream()?),
    }
}

/// Another stream makes the inputs and reads the results, so each call must be ordered on both sides.
fn one_rank(library: &Collectives, stream: &Stream) -> Result {
    const LEN: usize = 100_001;
    let (mut world, other) = (
        library.join(stream, library.new_id()?, 0, 1)?,
        stream.device().stream()?,
    );
    let (mut own, mut result) = (other.zeros::<u32>(LEN)?, other.zeros(LEN)?);
    for round in 1..=5 {
        other.fill(&mut own, round)?;
        match round {
            1 => world.all_reduce(&own, &mut result, Reduction::Sum)?,
            2 => world.all_gather(&own, &mut result)?,
            3 => world.exchange(&own, 0, &mut result, 0)?,
            _ => {
                other.copy(&own, &mut result)?;
                match round {
                    4 => world.broadcast(&mut result, 0)?,
                    _ => world.all_reduce_in_place(&mut result, Reduction::Max)?,
                }
            }
        }
        other.fill(&mut own, 0)?;
        assert!(other.download(&result)? == [round; LEN], "round {round}");
    }
    world.all_gather(own.slice(..0)?, result.slice_mut(..0)?)?;

    macro_rules! of_each {
        ($($type:ty)*) => { $(reduces_just_its_elements::<$type>(&mut world, stream)?;)* };
    }
    of_each!(i8 u8 i32 u32 i64 u64 f16 bf16 f32 f64);
    drop(world);
    Ok(stream.device().synchronize()?)
}

fn reduces_just_its_elements<T: Number>(world: &mut Communicator, stream: &Stream) -> Result {
    let bytes = 3 * size_of::<T>();
    let own = stream.upload(&vec![0x30_u8; bytes + 32])?;
    for how in [
        Reduction::Sum,
        Reduction::Product,
        Reduction::Max,
        Reduction::Min,
    ] {
        let mut result = stream.zeros::<u8>(bytes + 32)?;
        world.all_reduce(
            own.slice(..bytes)?.cast::<T>()?,
            result.slice_mut(..bytes)?.cast()?,
            how,
        )?;
        assert_eq!(
            stream.download(&result)?,
            [vec![0x30; bytes], vec![0; 32]].concat()
        );
    }
    Ok(())
}

#[track_caller]
fn assert_refused<T>(outcome: redwave::Result<T>, cause: &str) {
    assert_fails!(outcome, Error::Collective(error) if error.to_string().contains(cause));
}

fn bad_arguments_are_refused() -> Result {
    let (library, stream) = (stand_in()?, simulated()?.stream()?);
    assert_refused(library.join(&stream, Id([1; 128]), 3, 3), "no rank 3");
    let mut world = library.join(&stream, Id([1; 128]), 0, 3)?;
    let (own, mut five) = (stream.zeros::<u32>(2)?, stream.zeros::<u32>(5)?);
    assert_refused(
        world.all_reduce(&own, &mut five, Reduction::Sum),
        "5 elements, but must have 2",
    );
    assert_refused(world.all_gather(&own, &mut five), "must have 6");
    assert_refused(world.exchange(&own, 0, &mut five, 0), "must have 2");
    assert_refused(world.broadcast(&mut five, 3), "no rank 3");
    assert_refused(world.receive(&mut five, 3), "no rank 3");
    assert_refused(world.send(&own, 0), "to itself");
    assert_refused(
        world.all_reduce_in_place(&mut stream.zeros::<u16>(1)?, Reduction::Sum),
        "`u16`",
    );
    assert_refused(
        world.send(&own, 2),
        "ncclSend failed with code 6: remote process exited",
    );
    let elsewhere = peer_of(stream.device())?.stream()?.zeros::<u32>(2)?;
    assert_fails!(world.send(&elsewhere, 1), Error::Unreachable { .. });
    assert_fails!(
        stream.capture(|_| world.send(&own, 1)),
        Error::NotCapturable(_)
    );
    Ok(())
}

fn the_ranks_of_one_process_must_agree() -> Result {
    let (library, stream) = (stand_in()?, simulated()?.stream()?);
    let join = |rank| library.join(&stream, Id([2; 128]), rank, 2);
    let (mut first, mut second) = (join(0)?, join(1)?);
    let (mut short, mut long) = (stream.zeros::<u32>(2)?, stream.zeros::<u32>(9)?);
    first.send(&long, 1)?;
    first.send(&short, 1)?;
    first.broadcast(&mut short, 0)?;
    assert_refused(
        second.receive(&mut short, 0),
        "8 bytes, and another for a message of 36",
    );
    assert_refused(second.broadcast(&mut long, 0), "disagree");
    assert_refused(second.broadcast(&mut short, 1), "disagree");
    second.broadcast(&mut short, 0)?;
    second.receive(&mut long, 0)?;
    Ok(second.receive(&mut short, 0)?)
}

fn a_missing_library_says_what_to_install() -> Result {
    for (platform, package) in [(Platform::Amd, "`rccl`"), (Platform::Nvidia, "`libnccl2`")] {
        assert_fails!(
            Collectives::open(platform),
            Error::Collective(error) if matches!(&*error, CollectiveError::Missing { advice, tried }
                if advice.contains(package) && tried.contains("/no such/"))
        );
    }
    Ok(())
}

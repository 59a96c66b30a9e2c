//! `hipMemcpyPeer`.

use anyhow::Result;
use redwave::driver::Address;
use redwave::raw::code::{INVALID_DEVICE, INVALID_VALUE, SUCCESS};
use redwave::{DeviceBuffer, Grid, Stream};

use crate::data::{Addends, check, fetch, fresh, poisoned};
use crate::raw::{Raw, expect};
use crate::{Gpu, Machine};

const LEN: usize = 10;

pub(super) fn negative(machine: &Machine) -> Result<()> {
    let (source, target) = (
        &machine.first().device,
        &machine.peers_of_first()?[0].device,
    );
    let kept = fresh::<i32>(LEN);
    let from = source.stream()?.upload(&fresh::<i32>(LEN))?;
    let mut to = target.stream()?.upload(&kept)?;

    let (bytes, absent) = (size_of_val(&kept[..]), machine.gpus().len());
    let good_to = (Address::from(to.as_mut_ptr()), target.ordinal());
    let good_from = (Address::from(from.as_ptr()), source.ordinal());
    let (null_to, null_from) = ((Address::NULL, good_to.1), (Address::NULL, good_from.1));
    let (absent_to, absent_from) = ((good_to.0, absent), (good_from.0, absent));
    let sections = [
        ("to null", null_to, good_from, bytes, INVALID_VALUE),
        ("from null", good_to, null_from, bytes, INVALID_VALUE),
        ("of no bytes", good_to, good_from, 0, SUCCESS),
        (
            "of a byte too many",
            good_to,
            good_from,
            bytes + 1,
            INVALID_VALUE,
        ),
        (
            "of 40 elements too many",
            good_to,
            good_from,
            bytes + 160,
            INVALID_VALUE,
        ),
        (
            "to an absent device",
            absent_to,
            good_from,
            bytes,
            INVALID_DEVICE,
        ),
        (
            "from an absent device",
            good_to,
            absent_from,
            bytes,
            INVALID_DEVICE,
        ),
    ];
    let raw = Raw::on(source)?;
    for (section, destination, origin, bytes, expected) in sections {
        let what = format!("a peer copy {section}");
        // SAFETY: each call is refused or empty, and so touches no memory.
        let found = unsafe { raw.memcpy_peer(destination, origin, bytes) };
        expect(&what, found, expected)?;
        source.synchronize()?;
        check(
            &format!("the target of {what}"),
            &fetch(target, &to)?,
            |index| kept[index],
        )?;
    }
    Ok(())
}

pub(super) fn basic(machine: &Machine) -> Result<()> {
    let (source, target) = (machine.first(), machine.peers_of_first()?[0]);
    let addends = Addends::new(LEN);

    let stream = source.device.null_stream()?;
    let (mut a, mut b) = (poisoned(&stream, LEN)?, poisoned(&stream, LEN)?);
    source.device.copy(&addends.a, &mut a)?;
    source.device.copy(&addends.b, &mut b)?;
    addends.check_sums("the sums on the source", &add(source, &stream, &a, &b)?)?;

    let stream = target.device.null_stream()?;
    let (mut x, mut y) = (poisoned(&stream, LEN)?, poisoned(&stream, LEN)?);
    target.device.copy(&a, &mut x)?;
    target.device.copy(&b, &mut y)?;
    addends.check_sums("the sums on the peer", &add(target, &stream, &x, &y)?)
}

/// Adds with a single thread.
fn add(
    gpu: &Gpu,
    stream: &Stream,
    a: &DeviceBuffer<i32>,
    b: &DeviceBuffer<i32>,
) -> Result<Vec<i32>> {
    let mut sums = poisoned(stream, LEN)?;
    gpu.kernels
        .vector_add(stream, Grid::new(1, 1), a, b, &mut sums)?;
    fetch(&gpu.device, &sums)
}

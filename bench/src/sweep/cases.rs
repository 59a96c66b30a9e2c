//! A function for each shape of call. It makes the data, times both sides and compares their results.

use std::any::type_name;

use anyhow::Result;
use redwave::{Slice, SliceMut, Stream, View2d, View2dMut};
use redwave_algorithms::Result as Queued;
use redwave_sweep::{
    Kernels,
    data::{Element, Pattern},
};
use serde_json::json;

use super::trial::Times;
use super::trial::{Array, Trial};
use crate::drawn::Has;

/// Float sums are added in another order than the peer's, whose `f32` scan of 2^28 drifts by up to 0.3%.
const ROUNDING: f64 = 0.01;
/// Maps are compared with a copy from this size on.
const LEAST_MAP_BYTES: usize = 16 << 20;

/// The type of a closure that calls one of our methods with these arguments.
macro_rules! Method {
    ($($argument:ty),*) => { impl Fn(&Kernels, &Stream, $($argument),*) -> Queued };
}

/// The time of a copy that moves as many bytes as `buffers` arrays of the trial's length.
fn time_copy<T: Element>(trial: &Trial<'_>, buffers: usize) -> Result<Option<f64>>
where
    Kernels: Has<T>,
{
    let (stream, len) = (&trial.machine.stream, trial.len * buffers / 2);
    let (mut from, mut to) = (stream.zeros::<T>(len)?, stream.zeros::<T>(len)?);
    trial
        .machine
        .kernels
        .generate(stream, redwave::Grid::auto(), trial.pattern, 1, &mut from)?;
    trial
        .time_ours(|_, stream| Ok(stream.copy(&from, &mut to)?))
        .map(Some)
}

pub(super) fn map<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    trial.at_least(LEAST_MAP_BYTES / size_of::<T>());
    let (x, mut y) = (trial.input(trial.pattern)?, trial.outputs(trial.len)?);
    let ours =
        trial.time_ours(|kernels, stream| method(kernels, stream, x.view(), y[0].view_mut()))?;
    trial.run_peer(&[x.address(), y[1].address()], 0)?;
    trial.check(&y, 0.0)?;
    Ok((ours, time_copy::<T>(trial, 2)?))
}

pub(super) fn map_two<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<T>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    trial.at_least(LEAST_MAP_BYTES / size_of::<T>());
    let (a, b, mut y) = (
        trial.input(trial.pattern)?,
        trial.input(trial.pattern)?,
        trial.outputs(trial.len)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(kernels, stream, a.view(), b.view(), y[0].view_mut())
    })?;
    trial.run_peer(&[a.address(), b.address(), y[1].address()], 0)?;
    trial.check(&y, 0.0)?;
    Ok((ours, time_copy::<T>(trial, 3)?))
}

fn to_slice<T: Element>(
    trial: &mut Trial<'_>,
    len: usize,
    method: Method![Slice<T>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (x, mut y) = (trial.input(trial.pattern)?, trial.outputs(len)?);
    let ours =
        trial.time_ours(|kernels, stream| method(kernels, stream, x.view(), y[0].view_mut()))?;
    let theirs = trial.time_peer(&[x.address(), y[1].address()], 0)?;
    trial.check(&y, ROUNDING).map(|()| (ours, theirs))
}

pub(super) fn reduce<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    to_slice(trial, 1, method)
}

pub(super) fn scan<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    to_slice(trial, trial.len, method)
}

/// Gives elements and one number: arg-min, select or unique.
fn with_number<T: Element>(
    trial: &mut Trial<'_>,
    (pattern, len, level): (Pattern, usize, u64),
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (x, mut y, mut number) = (
        trial.input::<T>(pattern)?,
        trial.outputs(len)?,
        trial.outputs::<u32>(1)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            x.view(),
            y[0].view_mut(),
            number[0].view_mut(),
        )
    })?;
    let theirs = trial.time_peer(
        &[x.address(), y[1].address(), number[1].address()],
        level as usize,
    )?;
    trial.check::<u32>(&number, 0.0)?;
    trial.check::<T>(&y, 0.0).map(|()| (ours, theirs))
}

pub(super) fn arg_min<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    with_number(trial, (trial.pattern, 1, 0), method)
}

pub(super) fn unique<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let runs = Pattern::Runs(trial.segment() as u64);
    with_number(trial, (runs, trial.len, 0), method)
}

pub(super) fn select<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>, T],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let level = draw_level(trial);
    with_number(
        trial,
        (trial.pattern, trial.len, level),
        |kernels, stream, x, y, count| method(kernels, stream, x, y, count, T::at_level(level)),
    )
}

/// The level below which elements are selected.
fn draw_level(trial: &mut Trial<'_>) -> u64 {
    let level = trial.rng.u64(..);
    trial.label += &format!(" below {:.2}", f64::at_level(level));
    level
}

pub(super) fn partition<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<T>, SliceMut<u32>, T],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (level, x) = (draw_level(trial), trial.input::<T>(trial.pattern)?);
    let (mut y, mut rejected, mut count) = (
        trial.outputs(trial.len)?,
        trial.array(trial.len)?,
        trial.outputs::<u32>(1)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            x.view(),
            y[0].view_mut(),
            rejected.view_mut(),
            count[0].view_mut(),
            T::at_level(level),
        )
    })?;
    let theirs = trial.time_peer(
        &[x.address(), y[1].address(), count[1].address()],
        level as usize,
    )?;
    trial.check::<u32>(&count, 0.0)?;
    let selected = ..trial.machine.stream.download(count[0].view())?[0] as usize;
    trial
        .check_views::<T>(
            y[0].view().slice(selected)?,
            y[1].view().slice(selected)?,
            0.0,
        )
        .map(|()| (ours, theirs))
}

pub(super) fn reduce_by_segment<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<u32>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let mean = trial.segment();
    let (x, offsets, mut y) = (
        trial.input(trial.pattern)?,
        trial.offsets(mean)?,
        trial.outputs(trial.len / mean)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(kernels, stream, x.view(), offsets.view(), y[0].view_mut())
    })?;
    let theirs = trial.time_peer(
        &[x.address(), offsets.address(), y[1].address()],
        trial.len / mean,
    )?;
    trial.check(&y, ROUNDING).map(|()| (ours, theirs))
}

pub(super) fn scan_by_segment<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<u32>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let mean = trial.segment();
    let (x, offsets, mut y) = (
        trial.input::<T>(trial.pattern)?,
        trial.offsets(mean)?,
        trial.outputs(trial.len)?,
    );
    let keys = trial.input::<u8>(Pattern::Runs(mean as u64))?;
    let ours = trial.time_ours(|kernels, stream| {
        method(kernels, stream, x.view(), offsets.view(), y[0].view_mut())
    })?;
    let theirs = trial.time_peer(&[keys.address(), x.address(), y[1].address()], 0)?;
    trial.check::<T>(&y, ROUNDING).map(|()| (ours, theirs))
}

pub(super) fn scan_by_key<T: Element, V: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<V>, SliceMut<V>],
) -> Result<Times>
where
    Kernels: Has<T> + Has<V>,
{
    let runs = Pattern::Runs(trial.segment() as u64);
    let (keys, values, mut y) = (
        trial.input::<T>(runs)?,
        trial.input::<V>(trial.pattern)?,
        trial.outputs(trial.len)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(kernels, stream, keys.view(), values.view(), y[0].view_mut())
    })?;
    let theirs = trial.time_peer(&[keys.address(), values.address(), y[1].address()], 0)?;
    trial.check::<V>(&y, ROUNDING).map(|()| (ours, theirs))
}

pub(super) fn reduce_by_key<T: Element, V: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<V>, SliceMut<T>, SliceMut<V>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T> + Has<V>,
{
    let runs = Pattern::Runs(trial.segment() as u64);
    let (keys, values) = (trial.input::<T>(runs)?, trial.input::<V>(trial.pattern)?);
    let (mut unique, mut totals, mut count) = (
        trial.outputs(trial.len)?,
        trial.outputs(trial.len)?,
        trial.outputs(1)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            keys.view(),
            values.view(),
            unique[0].view_mut(),
            totals[0].view_mut(),
            count[0].view_mut(),
        )
    })?;
    let buffers = [
        keys.address(),
        unique[1].address(),
        values.address(),
        totals[1].address(),
        count[1].address(),
    ];
    let theirs = trial.time_peer(&buffers, 0)?;
    trial.check::<u32>(&count, 0.0)?;
    trial.check::<T>(&unique, 0.0)?;
    trial.check::<V>(&totals, ROUNDING).map(|()| (ours, theirs))
}

pub(super) fn run_lengths<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let runs = Pattern::Runs(trial.segment() as u64);
    let keys = trial.input::<T>(runs)?;
    let (mut unique, mut lengths, mut count) = (
        trial.outputs(trial.len)?,
        trial.outputs(trial.len)?,
        trial.outputs(1)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            keys.view(),
            unique[0].view_mut(),
            lengths[0].view_mut(),
            count[0].view_mut(),
        )
    })?;
    let theirs = trial.time_peer(
        &[
            keys.address(),
            unique[1].address(),
            lengths[1].address(),
            count[1].address(),
        ],
        0,
    )?;
    trial.check::<u32>(&count, 0.0)?;
    trial.check::<u32>(&lengths, 0.0)?;
    trial.check::<T>(&unique, 0.0).map(|()| (ours, theirs))
}

/// Times a sort in place, of a fresh copy of `unsorted` each time.
fn time_sort<T: Element>(
    trial: &Trial<'_>,
    unsorted: &Array<T>,
    keys: &mut Array<T>,
    sort: impl FnMut(&mut Array<T>) -> Result<()>,
) -> Result<f64> {
    trial.machine.time(
        keys,
        |keys| {
            Ok(trial
                .machine
                .stream
                .copy(unsorted.view(), keys.view_mut())?)
        },
        sort,
    )
}

pub(super) fn sort<T: Element>(trial: &mut Trial<'_>, method: Method![SliceMut<T>]) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (x, mut y, spare) = (
        trial.input(trial.pattern)?,
        trial.outputs(trial.len)?,
        trial.machine.stream.zeros::<T>(trial.len)?,
    );
    let (kernels, stream) = (&trial.machine.kernels, &trial.machine.stream);
    let ours = time_sort(trial, &x, &mut y[0], |keys| {
        Ok(method(kernels, stream, keys.view_mut())?)
    })?;
    let theirs = time_sort(trial, &x, &mut y[1], |keys| {
        trial.run_peer(&[keys.address(), spare.as_ptr().cast()], 0)
    })?;
    trial.check(&y, 0.0).map(|()| (ours, Some(theirs)))
}

/// The values are not reset, so they show whether every run was stable.
pub(super) fn sort_pairs<T: Element, V: Element>(
    trial: &mut Trial<'_>,
    method: Method![SliceMut<T>, SliceMut<V>],
) -> Result<Times>
where
    Kernels: Has<T> + Has<V>,
{
    let (x, first_values) = (
        trial.input::<T>(trial.pattern)?,
        trial.input::<V>(Pattern::Uniform)?,
    );
    let (mut y, mut values) = (trial.outputs(trial.len)?, trial.outputs::<V>(trial.len)?);
    let (kernels, stream) = (&trial.machine.kernels, &trial.machine.stream);
    let (spare_keys, spare_values) = (stream.zeros::<T>(trial.len)?, stream.zeros::<V>(trial.len)?);
    values
        .iter_mut()
        .try_for_each(|values| stream.copy(first_values.view(), values.view_mut()))?;
    let ours = time_sort(trial, &x, &mut y[0], |keys| {
        Ok(method(
            kernels,
            stream,
            keys.view_mut(),
            values[0].view_mut(),
        )?)
    })?;
    let theirs = time_sort(trial, &x, &mut y[1], |keys| {
        trial.run_peer(
            &[
                keys.address(),
                spare_keys.as_ptr().cast(),
                values[1].address(),
                spare_values.as_ptr().cast(),
            ],
            0,
        )
    })?;
    trial.check::<T>(&y, 0.0)?;
    trial
        .check::<V>(&values, 0.0)
        .map(|()| (ours, Some(theirs)))
}

pub(super) fn sort_by_segment<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![SliceMut<T>, Slice<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let mean = trial.segment();
    let (x, offsets, mut y) = (
        trial.input(trial.pattern)?,
        trial.offsets(mean)?,
        trial.outputs(trial.len)?,
    );
    let (kernels, stream) = (&trial.machine.kernels, &trial.machine.stream);
    let ours = time_sort(trial, &x, &mut y[0], |keys| {
        Ok(method(kernels, stream, keys.view_mut(), offsets.view())?)
    })?;
    let theirs = trial.time_peer(
        &[x.address(), y[1].address(), offsets.address()],
        trial.len / mean,
    )?;
    trial.check(&y, 0.0).map(|()| (ours, theirs))
}

pub(super) fn lower_bound<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (sorted, needles) = (
        trial.input::<T>(Pattern::Sorted)?,
        trial.input::<T>(trial.pattern)?,
    );
    let mut y = trial.outputs(trial.len)?;
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            sorted.view(),
            needles.view(),
            y[0].view_mut(),
        )
    })?;
    let theirs = trial.time_peer(&[sorted.address(), needles.address(), y[1].address()], 0)?;
    trial.check::<u32>(&y, 0.0).map(|()| (ours, theirs))
}

/// A gather, or with `DISTINCT` indices a scatter.
pub(super) fn by_indices<T: Element, const DISTINCT: bool>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<u32>, SliceMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let (x, indices, mut y) = (
        trial.input(Pattern::Uniform)?,
        trial.indices(DISTINCT)?,
        trial.outputs(trial.len)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(kernels, stream, x.view(), indices.view(), y[0].view_mut())
    })?;
    let theirs = trial.time_peer(&[x.address(), indices.address(), y[1].address()], 0)?;
    trial.check(&y, 0.0).map(|()| (ours, theirs))
}

pub(super) fn even<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let bins = trial.draw("bins", 16, if size_of::<T>() == 1 { 256 } else { 16_384 });
    let (x, mut counts) = (trial.input::<T>(trial.pattern)?, trial.outputs(bins)?);
    let ours = trial
        .time_ours(|kernels, stream| method(kernels, stream, x.view(), counts[0].view_mut()))?;
    let theirs = trial.time_peer(&[x.address(), counts[1].address()], bins)?;
    trial.check::<u32>(&counts, 0.0).map(|()| (ours, theirs))
}

pub(super) fn by_edges<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, Slice<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let bins = trial.draw("bins", 16, 16_384);
    let mut levels = Vec::from_iter((0..=bins).map(|_| trial.rng.u64(..)));
    levels.sort_unstable();
    let edges = trial
        .machine
        .stream
        .upload(&Vec::from_iter(levels.into_iter().map(T::at_level)))?;
    let (x, mut counts) = (trial.input::<T>(trial.pattern)?, trial.outputs(bins)?);
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            x.view(),
            edges.view(),
            counts[0].view_mut(),
        )
    })?;
    let theirs = trial.time_peer(
        &[x.address(), edges.as_ptr().cast(), counts[1].address()],
        bins,
    )?;
    trial.check::<u32>(&counts, 0.0).map(|()| (ours, theirs))
}

fn time_torch<T>(
    trial: &Trial<'_>,
    operation: &str,
    [width, k]: [usize; 2],
    offsets: [usize; 2],
) -> Result<Option<f64>> {
    trial.machine.torch.borrow_mut().time(json!({
        "operation": operation,
        "element": type_name::<T>().rsplit("::").next(),
        "pattern": format!("{:?}", trial.pattern),
        "width": width,
        "height": trial.len / width,
        "k": k,
        "offsets": offsets,
    }))
}

pub(super) fn top_k<T: Element>(
    trial: &mut Trial<'_>,
    method: Method![Slice<T>, SliceMut<T>, SliceMut<u32>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let k = trial.draw("k", 1, trial.len.min(1 << 20));
    let (x, mut greatest, mut indices) = (
        trial.input::<T>(trial.pattern)?,
        trial.array::<T>(k)?,
        trial.array(k)?,
    );
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            x.view(),
            greatest.view_mut(),
            indices.view_mut(),
        )
    })?;
    let (sorted, [numbers, order]) = (
        trial.array::<T>(trial.len)?,
        trial.outputs::<u32>(trial.len)?,
    );
    trial.run_peer(
        &[
            x.address(),
            sorted.address(),
            numbers.address(),
            order.address(),
        ],
        0,
    )?;
    trial.check_views::<T>(greatest.view(), sorted.view(), 0.0)?;
    trial.check_views::<u32>(indices.view(), order.view(), 0.0)?;
    Ok((
        ours,
        time_torch::<T>(trial, "top_k", [trial.len, k], [x.offset, greatest.offset])?,
    ))
}

/// A transposition, or else a softmax.
pub(super) fn matrix<T: Element, const IS_TRANSPOSE: bool>(
    trial: &mut Trial<'_>,
    method: Method![View2d<T>, View2dMut<T>],
) -> Result<Times>
where
    Kernels: Has<T>,
{
    let mut width = trial.segment();
    let mut height = trial.len / width;
    if IS_TRANSPOSE && trial.rng.bool() {
        (width, height) = (height, width);
        trial.label += " high";
    }
    trial.len = width * height;
    let (x, mut y) = (trial.input(trial.pattern)?, trial.outputs(trial.len)?);
    let (operation, output_width, tolerance) = if IS_TRANSPOSE {
        ("transpose", height, 0.0)
    } else {
        ("softmax", width, ROUNDING)
    };
    let ours = trial.time_ours(|kernels, stream| {
        method(
            kernels,
            stream,
            x.view().view_2d(width)?,
            y[0].view_mut().view_2d_mut(output_width)?,
        )
    })?;
    trial.run_peer(&[x.address(), y[1].address()], width)?;
    trial.check(&y, tolerance)?;
    Ok((
        ours,
        time_torch::<T>(trial, operation, [width, 0], [x.offset, y[0].offset])?,
    ))
}

use std::borrow::Borrow;

use crate::{Error, Result, Stream};

/// Launches on several devices together: waits for every stream, calls `launch` with each stream and its index, and
/// waits for every stream again.
///
/// That is what `hipExtLaunchMultiKernelMultiDevice` does, which itself refuses kernels that come from a module.
///
/// # Errors
/// [`Error::RepeatedDevice`] if two streams are on one device. The first failure of `launch` stops the launches, and
/// is returned after the wait.
#[doc(alias = "hipExtLaunchMultiKernelMultiDevice")]
pub fn launch_on_devices(
    streams: &[impl Borrow<Stream>],
    mut launch: impl FnMut(usize, &Stream) -> Result<()>,
) -> Result<()> {
    let streams: Vec<&Stream> = streams.iter().map(Borrow::borrow).collect();
    for (index, stream) in streams.iter().enumerate() {
        if streams[..index]
            .iter()
            .any(|earlier| earlier.device() == stream.device())
        {
            return Err(Error::RepeatedDevice(stream.device().ordinal()));
        }
    }
    streams.iter().try_for_each(|stream| stream.synchronize())?;
    let launched = streams
        .iter()
        .enumerate()
        .try_for_each(|(index, stream)| launch(index, stream));
    // Every stream is waited for before the first panic is returned, so that another device's panic stays with its stream.
    let finished = streams
        .iter()
        .map(|stream| stream.queue().finish().map(drop))
        .fold(Ok(()), Result::and);
    launched.and(finished)?;
    streams.iter().try_for_each(|stream| stream.synchronize())
}

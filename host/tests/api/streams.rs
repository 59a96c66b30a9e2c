use std::thread;

use redwave::{EventFlags, Stream};
use redwave_harness::{Result, Test, tests};

use crate::support::{block_on, gpu, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_dropped_buffer_outlives_its_readers,
        a_copys_source_may_be_dropped_or_forgotten,
        events_order_and_time_work,
        a_future_finishes_with_its_stream,
        threads_share_a_stream,
    ];
    // In this mode the simulator refuses two streams that use the same bytes in no defined order.
    let random = Test::new(
        "random_work_on_many_streams_matches_a_model",
        random_work_on_many_streams_matches_a_model,
    );
    tests.push(random.alone(&[("REDWAVE_SIM_CHECK", "all")]));
    tests
}

// A private field could take these away unnoticed, and programs rely on them.
const _: () = {
    use redwave::*;
    const fn shareable<T: Send + Sync>() {}
    shareable::<(
        Runtime,
        Device,
        Stream,
        Event,
        Finished,
        Graph,
        Module,
        Error,
    )>();
    shareable::<(DeviceBuffer<u8>, PinnedBuffer<u8>, PitchedBuffer<u8>)>();
    shareable::<(Slice<u8>, SliceMut<u8>, View2d<u8>, View2dMut<u8>)>();
    shareable::<(HostRef<u8>, HostMut<u8>)>();
};

/// Keeps `stream` busy for a while.
fn delay(stream: &Stream) -> Result {
    let mut ballast = stream.scratch::<u8>(8 << 20)?;
    (0..8).try_for_each(|byte| Ok(stream.fill(&mut ballast, byte)?))
}

fn a_dropped_buffer_outlives_its_readers() -> Result {
    let gpu = gpu()?;
    let (a, b) = (gpu.stream()?, gpu.stream()?);
    for allocate in [Stream::zeros::<u32>, Stream::scratch] {
        let (mut first, mut seen) = (allocate(&a, 1024)?, b.zeros(1024)?);
        a.fill(&mut first, 1)?;
        delay(&b)?;
        b.copy(&first, &mut seen)?;
        drop(first);
        let mut second = allocate(&a, 1024)?;
        a.fill(&mut second, 2)?;
        assert_eq!(b.download(&seen)?, [1; 1024]);
    }
    Ok(())
}

fn a_copys_source_may_be_dropped_or_forgotten() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let mut buffer = stream.zeros(256)?;
    for value in [1, 2] {
        delay(&stream)?;
        stream.copy(vec![value; 256], &mut buffer)?;
        delay(&stream)?;
        stream.copy(gpu.pinned_from(&[value + 10; 256])?, &mut buffer)?;
        assert_eq!(stream.download(&buffer)?, [value + 10; 256]);
    }
    let mut pinned = gpu.pinned_from(&[5; 256])?;
    std::mem::forget(pinned.write()?);
    delay(&stream)?;
    stream.copy(&pinned, &mut buffer)?;
    std::mem::forget(stream.finished());
    pinned.write()?.fill(6);
    assert_eq!(stream.download(&buffer)?, [5; 256]);
    Ok(())
}

fn events_order_and_time_work() -> Result {
    let gpu = gpu()?;
    let (a, b) = (gpu.stream()?, gpu.stream()?);
    let start = a.record()?;
    delay(&a)?;
    let end = a.record_with(EventFlags::RELEASE_TO_SYSTEM)?;
    b.wait(&end)?;
    b.synchronize()?;
    assert!(end.has_happened()?);
    drop(a);
    assert!(!end.duration_since(&start)?.is_zero());
    let untimed = b.record_with(EventFlags::DISABLE_TIMING)?;
    assert_eq!(
        untimed.duration_since(&start).unwrap_err().code(),
        Some(400)
    );
    Ok(())
}

fn a_future_finishes_with_its_stream() -> Result {
    let stream = gpu()?.stream()?;
    delay(&stream)?;
    let finished = stream.finished();
    thread::spawn(|| block_on(finished)).join().unwrap()?;
    assert!(stream.is_idle()?);
    Ok(block_on(stream.finished())?)
}

fn threads_share_a_stream() -> Result {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let shared = stream.upload(&[3; 32])?;
    let work = |id| -> Result {
        let (own, mut buffer) = (gpu.stream()?, stream.zeros(64)?);
        for round in 0..50 {
            let (front, back) = buffer.split_at_mut(32)?;
            stream.fill(front, id * 100 + round)?;
            own.copy(&shared, back)?;
            assert_eq!(
                stream.download(&buffer)?,
                [[id * 100 + round; 32], [3; 32]].concat()
            );
        }
        Ok(())
    };
    thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|id| scope.spawn(move || work(id)))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

fn random_work_on_many_streams_matches_a_model() -> Result {
    const LEN: usize = 200;
    let gpu = simulated()?;
    let peer = crate::support::peer_of(&gpu)?;
    gpu.enable_peer_access(&peer)?;
    peer.enable_peer_access(&gpu)?;
    let mut streams = [gpu.stream()?, gpu.stream()?, peer.stream()?];
    let mut buffers = [
        streams[0].zeros::<u32>(LEN)?,
        streams[1].zeros(LEN)?,
        streams[2].zeros(LEN)?,
    ];
    let (mut pinned, mut model) = (gpu.pinned::<u32>(LEN)?, [[0; LEN]; 4]);
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..6000 {
        let (which, first, len) = (random.usize(..3), random.usize(..3), random.usize(..6));
        let (stream, second) = (&streams[which], (first + random.usize(1..3)) % 3);
        let [from, to] = [(); 2]
            .map(|()| random.usize(..=LEN - len))
            .map(|start| start..start + len);
        let [source, target] = buffers.get_disjoint_mut([first, second])?;
        let mut copied = |source: usize, target: usize| {
            let values = model[source];
            model[target][to.clone()].copy_from_slice(&values[from.clone()]);
        };
        match random.u32(..400) {
            0..100 => stream
                .copy(source.slice(from.clone())?, target.slice_mut(to.clone())?)
                .map(|()| copied(first, second))?,
            100..170 => stream
                .copy(source.slice(from.clone())?, pinned.slice_mut(to.clone())?)
                .map(|()| copied(first, 3))?,
            170..240 => stream
                .copy(pinned.slice(from.clone())?, target.slice_mut(to.clone())?)
                .map(|()| copied(3, second))?,
            240..392 => stream
                .fill(target.slice_mut(to.clone())?, step)
                .map(|()| model[second][to].fill(step))?,
            392..394 => assert_eq!(*pinned.slice(from.clone())?.read()?, model[3][from]),
            394..396 => pinned
                .slice_mut(to.clone())?
                .write()
                .map(|mut host| host.fill(step))
                .map(|()| model[3][to].fill(step))?,
            396..398 => assert_eq!(stream.download(&*source)?, model[first]),
            398 => streams[first].wait(&stream.record()?)?,
            _ => streams[which] = stream.device().stream()?,
        }
    }
    for (buffer, expected) in buffers.iter().zip(model) {
        assert_eq!(streams[0].download(buffer)?, expected);
    }
    gpu.synchronize()?;
    Ok(peer.synchronize()?)
}

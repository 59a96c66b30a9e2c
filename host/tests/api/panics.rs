use redwave::{Bounds, Device, DeviceBuffer, Error, Grid, Stream};
use redwave_harness::{Result, Test, tests};

use crate::kernels::Kernels;
use crate::support::{assert_fails, block_on, peer_of, simulated};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        a_panic_says_where_and_why,
        every_wait_reports_a_panic_once,
        a_panic_follows_its_data_through_other_streams,
        a_panic_spares_streams_that_did_not_use_its_data,
        a_panic_survives_its_stream_and_its_buffer,
        a_replay_reports_a_panic,
        printed_lines_arrive_at_the_wait,
    ]
}

struct Bench {
    gpu: Device,
    kernels: Kernels,
    table: DeviceBuffer<u32>,
    bad_indices: DeviceBuffer<u32>,
}

impl Bench {
    /// With a stream, and an output for it.
    fn new() -> Result<(Self, Stream, DeviceBuffer<u32>)> {
        let gpu = simulated()?;
        let stream = gpu.stream()?;
        let (table, bad_indices) = (
            stream.upload(&[9; 1000])?,
            stream.upload(&Vec::from_iter(0..1001))?,
        );
        let out = stream.zeros(1001)?;
        Ok((
            Self {
                kernels: Kernels::load(&gpu)?,
                gpu,
                table,
                bad_indices,
            },
            stream,
            out,
        ))
    }

    fn fail(&self, stream: &Stream, out: impl redwave::arg::Write<u32>) -> redwave::Result<()> {
        self.kernels.gather(
            stream,
            Grid::covering(1001),
            &self.table,
            &self.bad_indices,
            out,
        )
    }
}

fn a_panic_says_where_and_why() -> Result {
    let (bench, stream, mut out) = Bench::new()?;
    bench.fail(&stream, &mut out)?;
    let error = stream.download(&out).unwrap_err();
    assert_eq!(
        error.to_string(),
        "kernel `gather` panicked at src/lib.rs:4:21 in block 3, thread 232: \
         index out of bounds: the len is 1000 but the index is 1000"
    );
    assert_fails!(Err::<(), _>(error), Error::Panic(panic) if panic.bounds == Some(Bounds { index: 1000, len: 1000 }));
    out.clear_poison();
    assert_eq!(stream.download(out.slice(999..)?)?, [9, 0]);
    Ok(())
}

fn every_wait_reports_a_panic_once() -> Result {
    let (bench, stream, _) = Bench::new()?;
    let mut out = bench.gpu.pinned(1001)?;
    for way in 0..8 {
        bench.fail(&stream, &mut out)?;
        let result = match way {
            0 => stream.synchronize(),
            1 => bench.gpu.synchronize(),
            2 => stream.record()?.synchronize(),
            3 => block_on(stream.finished()),
            4 => out.read().map(drop),
            5 => bench.gpu.copy(&out, &mut [0; 1001][..]),
            6 => stream.download(&out).map(drop),
            _ => std::iter::repeat_with(|| stream.is_idle())
                .find(|idle| !matches!(idle, Ok(false)))
                .unwrap()
                .map(drop),
        };
        assert_fails!(result, Error::Panic(_));
        stream.synchronize()?;
        bench.gpu.synchronize()?;
    }
    Ok(())
}

fn a_panic_follows_its_data_through_other_streams() -> Result {
    let (bench, stream, mut out) = Bench::new()?;
    let (second, third) = (peer_of(&bench.gpu)?.stream()?, bench.gpu.stream()?);
    let mut copy = second.zeros(1001)?;
    for origin_asks_first in [false, true] {
        bench.fail(&stream, &mut out)?;
        second.copy(&out, &mut copy)?;
        if origin_asks_first {
            assert_fails!(stream.synchronize(), Error::Panic(_));
        }
        assert_fails!(third.download(&copy), Error::Panic(_));
        assert_fails!(second.synchronize(), Error::Panic(_));
        assert_eq!(stream.synchronize().is_ok(), origin_asks_first);
        assert_fails!(third.download(&copy), Error::Panic(_));
        third.synchronize()?;
    }
    Ok(())
}

fn a_panic_spares_streams_that_did_not_use_its_data() -> Result {
    let (bench, stream, mut out) = Bench::new()?;
    let other = bench.gpu.stream()?;
    let (mut earlier, mut healthy) = (stream.zeros(4)?, other.zeros(4)?);
    bench
        .kernels
        .increment(&stream, Grid::blocks(1), &mut earlier)?;
    let before = stream.record()?;
    bench.fail(&stream, &mut out)?;

    bench.kernels.gather(
        &other,
        Grid::covering(4),
        &bench.table,
        &earlier,
        &mut healthy,
    )?;
    assert_eq!(other.download(&healthy)?, [9; 4]);
    other.fill(&mut out, 1)?;
    assert_eq!(other.download(&out)?, [1; 1001]);
    before.synchronize()?;
    assert_fails!(stream.synchronize(), Error::Panic(_));
    Ok(())
}

fn a_panic_survives_its_stream_and_its_buffer() -> Result {
    let (bench, stream, mut out) = Bench::new()?;
    bench.fail(&bench.gpu.stream()?, &mut out)?;
    stream.synchronize()?;
    assert_fails!(bench.gpu.synchronize(), Error::Panic(_));
    bench.gpu.synchronize()?;

    bench.fail(&bench.gpu.stream()?, &mut out)?;
    assert_fails!(stream.download(&out), Error::Panic(_));
    bench.gpu.synchronize()?;

    bench.fail(&stream, out)?;
    assert_fails!(stream.synchronize(), Error::Panic(_));
    Ok(())
}

fn a_replay_reports_a_panic() -> Result {
    let (bench, stream, mut out) = Bench::new()?;
    let graph = stream.capture(|stream| bench.fail(stream, &mut out))?;
    stream.synchronize()?;
    let other = bench.gpu.stream()?;
    drop(bench);
    for _ in 0..2 {
        graph.replay()?;
        assert_fails!(other.download(&out), Error::Panic(panic) if panic.kernel == "gather");
        assert_fails!(stream.synchronize(), Error::Panic(_));
    }
    Ok(())
}

fn printed_lines_arrive_at_the_wait() -> Result {
    let (bench, stream, _) = Bench::new()?;
    stream.collect_output();
    bench.kernels.greet(&stream, 8200)?;
    stream.synchronize()?;
    let output = stream.take_output();
    assert_eq!(
        output
            .lines()
            .filter(|line| line.starts_with("hello from "))
            .count(),
        8192
    );
    assert!(
        output
            .lines()
            .last()
            .unwrap()
            .contains("dropped 8 printed lines")
    );

    bench.kernels.greet(&stream, 1)?;
    bench.kernels.greet(&stream, 1)?;
    stream.synchronize()?;
    assert_eq!(stream.take_output(), "hello from 0\nhello from 0\n");
    Ok(())
}

//! What a failed launch wrote, and all that is made from it, cannot be read until it is written again.

use std::thread;

use redwave::arg::Write;
use redwave::{Device, DeviceBuffer, Error, Grid, Stream};
use redwave_harness::{Result, Test, tests};

use crate::kernels::Kernels;
use crate::support::{assert_fails, peer_of, simulated};

const LEN: usize = 4;

pub(crate) fn tests() -> Vec<Test> {
    tests![
        only_the_failed_launchs_output_is_poisoned,
        every_read_of_poison_fails_on_every_thread,
        every_kind_of_write_clears_poison,
        poison_is_cleared_byte_for_byte,
        a_window_clears_only_its_own_rows,
        work_queued_behind_a_failure_passes_it_on,
        every_panic_is_remembered,
        no_number_of_launches_hides_a_panic,
        a_graph_works_again_after_its_panic,
        a_temporary_comes_without_poison,
        random_work_is_poisoned_exactly_as_a_model_says,
    ]
}

/// `gather` as a copy, which can be made to panic with a chosen index.
struct Bench {
    gpu: Device,
    kernels: Kernels,
    stream: Stream,
    ones: DeviceBuffer<u32>,
    ramp: DeviceBuffer<u32>,
}

impl Bench {
    fn new() -> Result<Self> {
        let gpu = simulated()?;
        let stream = gpu.stream()?;
        Ok(Self {
            kernels: Kernels::load(&gpu)?,
            ones: stream.upload(&[1; 1000])?,
            ramp: stream.upload(&Vec::from_iter(0..2000))?,
            gpu,
            stream,
        })
    }

    fn copy(
        &self,
        stream: &Stream,
        from: impl redwave::arg::Read<u32>,
        to: impl Write<u32>,
    ) -> redwave::Result<()> {
        let (grid, indices) = (Grid::new(1, to.len()), self.ramp.slice(..to.len())?);
        self.kernels.gather(stream, grid, from, indices, to)
    }

    /// Writes ones to all but the last element, where it panics with the index `1000 - tag`.
    fn fail(&self, stream: &Stream, tag: usize, to: impl Write<u32>) -> redwave::Result<()> {
        let (len, index) = (to.len(), 1000 - tag);
        let indices = self.ramp.slice(index + 1 - len..=index)?;
        self.kernels.gather(
            stream,
            Grid::new(1, len),
            self.ones.slice(..index)?,
            indices,
            to,
        )
    }

    /// Poisons `to`, and takes the panic.
    fn poison(&self, to: impl Write<u32>) -> Result {
        self.fail(&self.stream, 0, to)?;
        assert_fails!(self.stream.synchronize(), Error::Panic(_));
        Ok(())
    }
}

/// The tag of the panic, or `None` for success.
fn tag_of<T>(outcome: redwave::Result<T>) -> Option<usize> {
    match outcome {
        Ok(_) => None,
        Err(Error::Panic(panic)) => Some(1000 - panic.bounds.unwrap().index as usize),
        Err(other) => panic!("{other}"),
    }
}

fn only_the_failed_launchs_output_is_poisoned() -> Result {
    let bench = Bench::new()?;
    let stream = &bench.stream;
    for is_read in [true, false] {
        let [before, bad, after] =
            &mut [stream.zeros(LEN)?, stream.zeros(LEN)?, stream.zeros(LEN)?];
        bench.copy(stream, &bench.ones, &mut *before)?;
        bench.fail(stream, 7, &mut *bad)?;
        bench.copy(stream, &*before, &mut *after)?;
        assert_eq!(stream.download(&*before)?, [1; LEN]);
        assert_eq!(stream.download(&*after)?, [1; LEN]);
        if is_read {
            assert_eq!(
                [(); 2].map(|()| tag_of(stream.download(&*bad))),
                [Some(7); 2]
            );
        }
        assert_eq!(tag_of(stream.synchronize()), (!is_read).then_some(7));
        assert_eq!(tag_of(stream.download(&*bad)), Some(7));
        stream.synchronize()?;
    }
    Ok(())
}

fn every_read_of_poison_fails_on_every_thread() -> Result {
    let bench = Bench::new()?;
    let (gpu, stream) = (&bench.gpu, &bench.stream);
    let (other, remote) = (gpu.stream()?, peer_of(gpu)?.stream()?);
    let (mut bad, mut out) = (gpu.pinned(LEN)?, stream.zeros(LEN)?);
    let graph = other.capture(|stream| stream.copy(&bad, &mut out))?;
    bench.poison(&mut bad)?;
    let mut read_every_way = || {
        let outcomes = [
            stream.download(&bad).map(drop),
            other.download(bad.slice(..1).unwrap()).map(drop),
            remote.download(bad.view_2d(2).unwrap()).map(drop),
            stream.copy(&bad, &mut out),
            gpu.copy(&bad, &mut out),
            gpu.copy(&bad, &mut [0; LEN][..]),
            bad.read().map(drop),
            bench.copy(stream, &bad, &mut out),
            bench.copy(&other, &bad, &mut out),
            bench.kernels.increment_on_system(stream, &mut bad),
            stream.foreign().reads(&bad).run(|_| unreachable!()),
            graph.replay(),
        ];
        assert_eq!(outcomes.map(tag_of), [Some(0); 12]);
    };
    for _ in 0..2 {
        read_every_way();
        thread::scope(|scope| scope.spawn(&mut read_every_way).join().unwrap());
    }
    assert_eq!(stream.download(&out)?, [0; LEN]);
    gpu.synchronize()?;

    bad.clear_poison();
    assert_eq!(*bad.read()?, [1, 1, 1, 0]);
    Ok(())
}

fn every_kind_of_write_clears_poison() -> Result {
    let bench = Bench::new()?;
    let (gpu, stream, other) = (&bench.gpu, &bench.stream, bench.gpu.stream()?);
    let (mut out, ones) = (gpu.pinned(LEN)?, bench.ones.slice(..LEN)?);
    for way in 0..9 {
        stream.fill(&mut out, 0)?;
        bench.poison(&mut out)?;
        match way {
            0 => bench.copy(stream, ones, &mut out)?,
            1 => bench.copy(&other, ones, &mut out)?,
            2 => stream.fill(&mut out, 1)?,
            3 => other.copy(ones, &mut out)?,
            4 => stream.copy([1; LEN], &mut out)?,
            5 => gpu.copy([1; LEN], &mut out)?,
            6 => stream.copy(ones, out.view_2d_mut(2)?)?,
            7 => out.write()?.fill(1),
            _ => (stream.capture(|stream| bench.copy(stream, ones, &mut out))?).replay()?,
        }
        assert_eq!(*out.read()?, [1; LEN], "{way}");
    }
    Ok(gpu.synchronize()?)
}

fn poison_is_cleared_byte_for_byte() -> Result {
    let bench = Bench::new()?;
    let (stream, mut out) = (&bench.stream, bench.stream.zeros(8)?);
    let bad = |out: &DeviceBuffer<u32>| {
        let is_bad = |&i: &usize| tag_of(stream.download(out.slice(i..=i).unwrap())).is_some();
        Vec::from_iter((0..8).filter(is_bad))
    };
    bench.poison(out.slice_mut(1..7)?)?;
    stream.fill(out.slice_mut(3..5)?, 2)?;
    assert_eq!(bad(&out), [1, 2, 5, 6]);
    bench.copy(stream, &bench.ones, out.slice_mut(..3)?)?;
    assert_eq!(bad(&out), [5, 6]);
    stream.copy([3, 3], out.slice_mut(5..7)?)?;
    assert_eq!(stream.download(&out)?, [1, 1, 1, 2, 2, 3, 3, 0]);
    Ok(())
}

fn a_window_clears_only_its_own_rows() -> Result {
    let bench = Bench::new()?;
    let (stream, mut bad) = (&bench.stream, bench.stream.zeros(9)?);
    let (mut rows, ones) = (stream.zeros_2d(3, 3)?, stream.upload_2d(&[1; 6], 2)?);
    bench.fail(stream, 0, &mut bad)?;
    stream.copy(&bad, &mut rows)?;
    assert_fails!(stream.download(&rows), Error::Panic(_));

    let grid = Grid::covering_2d(2, 3);
    (bench.kernels).double_2d(stream, grid, &ones, rows.window_mut(1.., ..)?)?;
    assert_eq!(stream.download(rows.window(1.., ..)?)?, [2; 6]);
    for row in 0..3 {
        assert_fails!(
            stream.download(rows.window(..1, row..=row)?),
            Error::Panic(_)
        );
    }
    stream.fill_bytes_2d(rows.window_mut(..1, ..)?, 0)?;
    assert_eq!(stream.download(&rows)?, [[0, 2, 2]; 3].concat());
    Ok(())
}

fn work_queued_behind_a_failure_passes_it_on() -> Result {
    let bench = Bench::new()?;
    let (stream, other) = (&bench.stream, bench.gpu.stream()?);
    let [first, second, third] = &mut [stream.zeros(LEN)?, stream.zeros(LEN)?, stream.zeros(LEN)?];
    let unrelated = stream.zeros::<u32>(LEN)?;
    bench.fail(stream, 3, &mut *first)?;
    // This finds the panic, and cannot return it.
    stream.download(&unrelated)?;
    bench.copy(&other, &*first, &mut *second)?;
    stream.copy(&*second, &mut *third)?;
    stream.fill(&mut *first, 5)?;
    // A kernel may read its output, and the program does not know yet that it should not.
    bench.copy(stream, &bench.ones, &mut *second)?;
    assert_eq!(other.download(&*first)?, [5; LEN]);
    assert_eq!(
        [second, third].map(|out| tag_of(stream.download(&*out))),
        [Some(3); 2]
    );
    assert_eq!(tag_of(other.synchronize()), Some(3));
    Ok(bench.gpu.synchronize()?)
}

fn every_panic_is_remembered() -> Result {
    let bench = Bench::new()?;
    let (stream, mut out) = (&bench.stream, bench.stream.zeros(2 * 300)?);
    for tag in 0..300 {
        bench.fail(stream, tag, out.slice_mut(2 * tag..=2 * tag)?)?;
        if tag % 3 == 2 {
            assert_eq!(tag_of(stream.synchronize()), Some(tag - 2));
        }
    }
    for index in 0..2 * 300 {
        let outcome = stream.download(out.slice(index..=index)?);
        assert_eq!(tag_of(outcome), (index % 2 == 0).then_some(index / 2));
    }
    Ok(stream.synchronize()?)
}

fn no_number_of_launches_hides_a_panic() -> Result {
    let bench = Bench::new()?;
    let stream = &bench.stream;
    for (launches, culprit) in [(100, 0), (100, 99), (450, 0), (450, 200), (450, 449)] {
        let (mut out, mut copy) = (stream.zeros(launches)?, stream.zeros(1)?);
        stream.synchronize()?;
        for index in 0..launches {
            match out.slice_mut(index..=index)? {
                element if index == culprit => bench.fail(stream, 0, element)?,
                element => bench.copy(stream, &bench.ones, element)?,
            }
        }
        stream.copy(out.slice(culprit..=culprit)?, &mut copy)?;
        assert_fails!(stream.download(&copy), Error::Panic(_));
        let is_bad = |&i: &usize| stream.download(out.slice(i..=i).unwrap()).is_err();
        let bad = Vec::from_iter((0..launches).filter(is_bad));
        assert!(
            bad.contains(&culprit) && (launches > 100 || bad.len() == 1),
            "{bad:?}"
        );
    }
    Ok(())
}

fn a_graph_works_again_after_its_panic() -> Result {
    let bench = Bench::new()?;
    let stream = &bench.stream;
    let (mut indices, mut out) = (stream.upload(&[0, 1000])?, stream.zeros(2)?);
    let mut spared = stream.zeros(2)?;
    let graph = stream.capture(|stream| {
        let mut middle = stream.scratch(2)?;
        (bench.kernels).gather(
            stream,
            Grid::covering(2),
            &bench.ones,
            &indices,
            &mut middle,
        )?;
        (bench.kernels).increment(stream, Grid::blocks(1), &mut middle)?;
        stream.copy(&middle, &mut out)
    })?;
    let healthy = stream.capture(|stream| bench.copy(stream, &bench.ones, &mut spared))?;
    graph.replay()?;
    healthy.replay()?;
    assert_eq!(stream.download(&spared)?, [1, 1]);
    assert_eq!(
        [(); 2].map(|()| tag_of(stream.download(&out))),
        [Some(0); 2]
    );
    stream.fill(&mut indices, 0)?;
    graph.replay()?;
    assert_eq!(stream.download(&out)?, [2, 2]);
    Ok(stream.synchronize()?)
}

fn a_temporary_comes_without_poison() -> Result {
    let bench = Bench::new()?;
    let stream = &bench.stream;
    bench.fail(stream, 0, &mut stream.scratch(LEN)?)?;
    // SAFETY: the launch writes all of it.
    let mut again = unsafe { stream.scratch_uninit(LEN) }?;
    bench.copy(stream, &bench.ones, &mut again)?;
    assert_eq!(stream.download(&again)?, [1; LEN]);
    assert_fails!(stream.synchronize(), Error::Panic(_));
    Ok(())
}

fn random_work_is_poisoned_exactly_as_a_model_says() -> Result {
    const ELEMENTS: usize = 12;
    let bench = Bench::new()?;
    let streams = [
        bench.gpu.stream()?,
        bench.gpu.stream()?,
        bench.gpu.stream()?,
    ];
    let mut buffers = [(); 3].map(|()| bench.stream.zeros::<u32>(ELEMENTS).unwrap());
    // For each element, whether it depends on a panic that has been reported, and on one that has not.
    let mut model = [[(false, false); ELEMENTS]; 3];
    let mut random = fastrand::Rng::with_seed(1);
    let mut poisoned = 0;
    for _ in 0..120 {
        for _ in 0..random.u8(1..20) {
            let (stream, first, len) = (
                &streams[random.usize(..3)],
                random.usize(..3),
                random.usize(1..5),
            );
            let second = (first + random.usize(1..3)) % 3;
            let [from, to] = [(); 2]
                .map(|()| random.usize(..=ELEMENTS - len))
                .map(|start| start..start + len);
            let [source, target] = buffers.get_disjoint_mut([first, second])?;
            let (source, target) = (source.slice(from.clone())?, target.slice_mut(to.clone())?);
            let is_refused = model[first][from.clone()].iter().any(|element| element.0);
            let read_is_bad = model[first][from].iter().any(|element| element.1);
            let output_is_bad = model[second][to.clone()].iter().any(|element| element.1);
            let (outcome, is_refused, is_bad) = match random.u8(..10) {
                0 => (bench.fail(stream, 0, target), false, true),
                1..3 => (stream.fill(target, 0), false, false),
                3..6 => (stream.copy(source, target), is_refused, read_is_bad),
                _ => (
                    bench.copy(stream, source, target),
                    is_refused,
                    read_is_bad || output_is_bad,
                ),
            };
            assert_eq!(tag_of(outcome).is_some(), is_refused);
            if !is_refused {
                model[second][to].fill((false, is_bad));
            }
        }
        while bench.gpu.synchronize().is_err() {}
        for (buffer, model) in buffers.iter().zip(&mut model) {
            for (index, element) in model.iter_mut().enumerate() {
                *element = (element.0 || element.1, false);
                let outcome = bench.gpu.copy(buffer.slice(index..=index)?, &mut [0][..]);
                assert_eq!(tag_of(outcome).is_some(), element.0);
                poisoned += usize::from(element.0);
            }
        }
    }
    assert!((500..3500).contains(&poisoned), "{poisoned}");
    Ok(())
}

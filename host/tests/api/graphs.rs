use std::thread;

use redwave::Error;
use redwave_harness::{Result, Test, tests};

use crate::support::{assert_fails, gpu, live_handles, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_graph_runs_only_when_replayed_and_keeps_its_buffers,
        a_replay_is_refused_while_the_host_borrows_its_memory,
        a_capture_refuses_what_needs_the_host_and_disturbs_nothing,
        the_outer_stream_is_refused_inside_its_capture,
    ];
    let drops = Test::new(
        "a_drop_during_a_capture_is_put_off",
        a_drop_during_a_capture_is_put_off,
    );
    let racing = Test::new(
        "replays_are_ordered_against_other_threads",
        replays_are_ordered_against_other_threads,
    );
    tests.extend([
        drops.alone(&[]),
        racing.alone(&[("REDWAVE_SIM_CHECK", "all")]),
    ]);
    tests
}

fn a_graph_runs_only_when_replayed_and_keeps_its_buffers() -> Result {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let (mut input, mut output) = (stream.upload(&[1_u32; 4])?, stream.zeros(5)?);
    let graph = stream.capture(|stream| {
        let mut temporary = stream.scratch(5)?;
        stream.copy(&input, temporary.slice_mut(1..)?)?;
        stream.copy(&temporary, &mut output)
    })?;
    assert_eq!(stream.download(&output)?, [0; 5]);
    other.fill(&mut input, 2)?;
    graph.replay()?;
    assert_eq!(other.download(&output)?, [0, 2, 2, 2, 2]);
    other.fill(&mut input, 3)?;
    drop((input, stream));
    graph.replay()?;
    drop(graph);
    assert_eq!(other.download(&output)?, [0, 3, 3, 3, 3]);
    Ok(())
}

fn a_replay_is_refused_while_the_host_borrows_its_memory() -> Result {
    let gpu = gpu()?;
    let (mut input, mut output) = (gpu.pinned_from(&[1_u8])?, gpu.pinned(1)?);
    let stream = gpu.stream()?;
    let graph = stream.capture(|stream| {
        let mut middle = stream.zeros(1)?;
        stream.copy(&input, &mut middle)?;
        stream.copy(&middle, &mut output)
    })?;
    assert_fails!(
        input.write().map(|_borrow| graph.replay())?,
        Error::BorrowedByHost
    );
    assert_fails!(
        output.read().map(|_borrow| graph.replay())?,
        Error::BorrowedByHost
    );
    input.read().map(|_borrow| graph.replay())??;
    assert_eq!(*output.read()?, [1]);
    Ok(())
}

fn a_capture_refuses_what_needs_the_host_and_disturbs_nothing() -> Result {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let mut buffer = stream.upload(&[1, 2])?;
    let graph = stream.capture(|capturing| {
        assert_fails!(capturing.download(&buffer), Error::NotCapturable(_));
        assert_fails!(capturing.upload(&[0]), Error::NotCapturable(_));
        assert_fails!(capturing.synchronize(), Error::NotCapturable(_));
        assert_fails!(capturing.record(), Error::NotCapturable(_));
        assert_fails!(capturing.capture(|_| Ok(())), Error::NotCapturable(_));
        gpu.copy([3, 4], &mut buffer)?;
        gpu.synchronize()?;
        assert_eq!(other.download(&buffer)?, [3, 4]);
        assert_eq!(other.download(capturing.zeros::<u8>(1)?)?, [0]);
        capturing.fill(&mut buffer, 0)
    })?;
    assert_fails!(
        stream.capture(|stream| stream.copy(&buffer, stream.zeros(3)?)),
        Error::LengthMismatch { .. }
    );
    graph.replay()?;
    assert_eq!(stream.download(&buffer)?, [0, 0]);
    Ok(())
}

fn the_outer_stream_is_refused_inside_its_capture() -> Result {
    let gpu = gpu()?;
    let (outer, other) = (gpu.stream()?, gpu.stream()?);
    let (source, mut buffer) = (outer.upload(&[1])?, outer.zeros(1)?);
    let (earlier, event) = (
        outer.capture(|stream| stream.fill(&mut buffer, 2))?,
        other.record()?,
    );
    outer.capture(|_| {
        let outcomes = [
            outer.fill(&mut buffer, 3),
            outer.copy(&source, &mut buffer),
            outer.copy([4], &mut buffer),
            outer.download(&source).map(drop),
            outer.scratch::<u8>(1).map(drop),
            outer.foreign().writes(&mut buffer).run(|_| unreachable!()),
            outer.wait(&event),
            outer.record().map(drop),
            outer.synchronize(),
            outer.capture(|_| Ok(())).map(drop),
            other.capture(|_| outer.fill(&mut buffer, 5)).map(drop),
            earlier.replay(),
        ];
        for outcome in outcomes {
            assert_fails!(outcome, Error::NotCapturable(what) if what.contains("the outer stream"));
        }
        // Another thread that shares the stream knows nothing of the capture.
        let seen = thread::scope(|scope| scope.spawn(|| outer.download(&buffer)).join().unwrap());
        assert_eq!(seen?, [0]);
        Ok(())
    })?;
    earlier.replay()?;
    assert_eq!(outer.download(&buffer)?, [2]);
    Ok(())
}

fn a_drop_during_a_capture_is_put_off() -> Result {
    let stream = simulated()?.stream()?;
    let before = live_handles();
    let buffer = stream.zeros::<u8>(1)?;
    stream.capture(|_| {
        let during = live_handles();
        drop(buffer);
        assert_eq!(live_handles(), during);
        Ok(())
    })?;
    assert_eq!(live_handles(), before);
    Ok(())
}

fn replays_are_ordered_against_other_threads() -> Result {
    let gpu = simulated()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let mut buffer = stream.zeros::<u8>(4096)?;
    let graph = stream.capture(|stream| stream.fill(&mut buffer, 1))?;
    thread::scope(|scope| {
        let replays = scope.spawn(|| (0..300).try_for_each(|_| graph.replay()));
        for _ in 0..300 {
            other.fill(&mut buffer, 2)?;
            let seen = other.download(&buffer)?;
            assert!(seen.iter().all(|&byte| byte == seen[0]));
        }
        replays.join().unwrap()
    })?;
    Ok(gpu.synchronize()?)
}

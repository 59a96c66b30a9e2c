//! Waiting for work, and learning that it failed.

use std::sync::{Arc, Condvar};
use std::time::Duration;

use super::hazards::Clock;
use super::queues::{Job, Point};
use super::{Code, Error, Locked, Result, Runtime, StreamId};

/// How often a blocked thread makes sure that there is a worker.
const RETRY: Duration = Duration::from_secs(1);

/// A failure of queued work that no call has reported yet.
pub(super) struct Fault {
    error: Error,
    /// The job that failed, then the first job on each other stream that waited for it.
    affects: Vec<Point>,
}

impl Fault {
    pub(super) fn origin(&self) -> StreamId {
        self.affects[0].stream
    }

    fn is_before(&self, points: &[Point]) -> bool {
        self.affects
            .iter()
            .any(|affected| points.iter().any(|point| point.includes(*affected)))
    }
}

/// A blocked host thread.
pub(super) struct Waiter {
    points: Vec<Point>,
    signal: Arc<Condvar>,
}

/// Work that the host or a stream can wait for.
#[derive(Clone, Default)]
pub(crate) struct Milestone {
    pub(super) points: Vec<Point>,
    pub(super) clock: Clock,
}

impl Milestone {
    pub(super) fn include(&mut self, other: &Self) {
        self.points.extend(&other.points);
        self.clock.join(&other.clock);
    }
}

impl Runtime {
    /// The milestone of `points`, each of which is its stream's end.
    pub(super) fn milestone(&self, points: Vec<Point>) -> Milestone {
        let mut clock = Clock::default();
        points
            .iter()
            .for_each(|point| clock.join(&self.stream(point.stream).clock));
        Milestone { points, clock }
    }

    /// What `hipStreamSynchronize` waits for.
    pub(crate) fn stream_milestone(&self, id: StreamId) -> Milestone {
        let mut points = vec![self.queues.end_of(id)];
        if self.stream(id).is_null() {
            points.extend(self.implicitly_before(id));
        }
        self.milestone(points)
    }

    /// What `hipDeviceSynchronize` and `hipFree` wait for. Streams that have long been idle cost nothing.
    fn device_milestone(&self, device: usize) -> Milestone {
        let failed = (self.faults.iter()).flat_map(|fault| &fault.affects);
        let streams = self.unsettled.keys().chain(failed.map(|it| &it.stream));
        let own = streams.filter(|id| self.streams.get(id).is_some_and(|it| it.device == device));
        self.milestone(own.map(|id| self.queues.end_of(*id)).collect())
    }

    pub(super) fn hurry(&mut self, points: Vec<Point>) {
        self.queues.want(points);
        self.workers.wake();
    }

    fn are_done(&self, points: &[Point]) -> bool {
        points.iter().all(|point| self.queues.is_done(*point))
    }

    /// Fails with `NotReady`, and gets the work going, unless it is done.
    pub(crate) fn poll(&mut self, milestone: &Milestone) -> Result {
        if !self.are_done(&milestone.points) {
            self.hurry(milestone.points.clone());
            return Err(Code::NotReady.into());
        }
        self.observe(&milestone.clock);
        Ok(())
    }

    /// Reports the first fault before a milestone that was reached, and forgets the others.
    pub(crate) fn report(&mut self, milestone: &Milestone) -> Result {
        let faults: Vec<_> = self
            .faults
            .extract_if(.., |fault| fault.is_before(&milestone.points))
            .collect();
        faults
            .into_iter()
            .next()
            .map_or(Ok(()), |fault| Err(fault.error))
    }

    /// The code that waiting for `job` would give.
    pub(super) fn status(&self, job: &Job) -> Code {
        let fault = self
            .faults
            .iter()
            .find(|fault| fault.is_before(&[job.point]) || fault.is_before(&job.after));
        fault.map_or(Code(0), |fault| fault.error.code)
    }

    /// Takes a job that has run off its queue.
    pub(super) fn finish(&mut self, job: &Job, outcome: Result) {
        for fault in &mut self.faults {
            if fault.is_before(&job.after) && !fault.is_before(&[job.point]) {
                fault.affects.push(job.point);
            }
        }
        // Later failures on a stream are often the first one's consequences.
        if let Err(error) = outcome
            && !self
                .faults
                .iter()
                .any(|fault| fault.origin() == job.point.stream)
        {
            self.faults.push(Fault {
                error,
                affects: vec![job.point],
            });
        }
        self.queues.finish(job.point.stream);
        for waiter in self
            .waiters
            .iter()
            .filter(|waiter| self.are_done(&waiter.points))
        {
            waiter.signal.notify_one();
        }
    }
}

impl Locked {
    /// Blocks for the simulator's own reasons, which order nothing as far as the program knows.
    pub(super) fn wait_unseen(&mut self, points: Vec<Point>) {
        if self.are_done(&points) {
            return;
        }
        let signal = Arc::new(Condvar::new());
        self.waiters.push(Waiter {
            points: points.clone(),
            signal: signal.clone(),
        });
        while !self.are_done(&points) {
            self.hurry(points.clone());
            self.sleep(&signal, RETRY);
        }
        self.waiters
            .retain(|waiter| !Arc::ptr_eq(&waiter.signal, &signal));
    }

    /// Blocks until a milestone is reached, leaving any fault for a later call.
    pub(crate) fn wait(&mut self, milestone: &Milestone) {
        self.wait_unseen(milestone.points.clone());
        self.observe(&milestone.clock);
    }

    pub(crate) fn wait_for_device(&mut self, device: usize) -> Milestone {
        let milestone = self.device_milestone(device);
        self.wait(&milestone);
        for end in &milestone.points {
            // Another thread may have queued more meanwhile.
            if self.unsettled.get(&end.stream) <= Some(&end.serial) {
                self.unsettled.remove(&end.stream);
            }
        }
        self.sweep_streams();
        milestone
    }

    /// Blocks until a milestone on `device` is reached, and reports how the work went.
    pub(crate) fn synchronize(&mut self, milestone: &Milestone, device: usize) -> Result {
        self.wait(milestone);
        self.report(milestone).and(self.check_present(device))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Work;
    use super::*;

    #[test]
    fn a_wait_for_the_device_looks_only_at_streams_with_new_work() {
        let mut runtime = Runtime::lock().unwrap();
        let streams = Vec::from_iter((0..8000).map(|_| {
            let handle = runtime.create_stream(false, 0).unwrap();
            runtime.created_stream(handle).unwrap()
        }));
        for busy in [100, 1, 0] {
            for &stream in &streams[..busy] {
                runtime.enqueue(stream, Work::Nothing, Vec::new());
            }
            assert_eq!(runtime.wait_for_device(0).points.len(), busy);
        }
    }
}

//! Pending work, and the order in which it runs.
//!
//! The order is the least helpful one that HIP allows. Nothing starts until somebody wants its
//! result or it has waited for a while, and of two streams the one queued later goes first. One
//! operation runs at a time, since a kernel takes every core anyway and a seed must reproduce a
//! run, but one that takes long no longer holds up other streams.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::hazards::Clock;
use super::{StreamId, Work};
use crate::settings::Settings;

/// How long work that nobody wants stays queued.
const RELUCTANCE: Duration = Duration::from_millis(50);
/// How long a running operation keeps other streams waiting.
const PATIENCE: Duration = Duration::from_millis(10);
/// Stands for both in a run that must be repeatable, where timing should decide nothing.
const LONG_DELAY: Duration = Duration::from_secs(2);

/// The work that a stream was given up to some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub(crate) stream: StreamId,
    /// Operations are numbered across all streams, in the order they were queued.
    pub(super) serial: u64,
}

impl Point {
    pub(super) fn includes(self, other: Self) -> bool {
        self.stream == other.stream && self.serial >= other.serial
    }
}

/// An operation and its place in the order.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) point: Point,
    pub(super) work: Work,
    /// What must finish first on other streams.
    pub(super) after: Vec<Point>,
    pub(super) clock: Clock,
    pub(super) queued: Instant,
}

struct Entry {
    job: Job,
    /// Which request first wanted this done. Requests are served in turn.
    request: Option<u64>,
}

#[derive(Default)]
struct Queue {
    /// Never empty. A job stays at the front while it runs, and the wanted jobs come first.
    entries: VecDeque<Entry>,
    running_since: Option<Instant>,
}

pub(super) struct Queues {
    busy: BTreeMap<StreamId, Queue>,
    serial: u64,
    requests: u64,
    shuffle: Option<fastrand::Rng>,
    reluctance: Duration,
    patience: Duration,
}

impl Queues {
    pub(super) fn new(settings: &Settings) -> Self {
        let repeatable = settings.seed.is_some() || settings.sabotage.is_some();
        Self {
            busy: BTreeMap::new(),
            serial: 0,
            requests: 0,
            shuffle: settings.seed.map(fastrand::Rng::with_seed),
            reluctance: if repeatable { LONG_DELAY } else { RELUCTANCE },
            patience: if repeatable { LONG_DELAY } else { PATIENCE },
        }
    }

    /// Everything that `stream` has been given so far.
    pub(super) fn end_of(&self, stream: StreamId) -> Point {
        Point {
            stream,
            serial: self.serial,
        }
    }

    /// The place of a job about to be pushed.
    pub(super) fn next_point(&mut self, stream: StreamId) -> Point {
        self.serial += 1;
        self.end_of(stream)
    }

    pub(super) fn push(&mut self, job: Job) {
        let queue = self.busy.entry(job.point.stream).or_default();
        queue.entries.push_back(Entry { job, request: None });
    }

    /// Swaps `stream`'s last job with a kernel just before it that has not started.
    pub(super) fn overtake_kernel(&mut self, stream: StreamId) {
        let Some(queue) = self.busy.get_mut(&stream) else {
            return;
        };
        let started = usize::from(queue.running_since.is_some());
        let mut waiting = queue.entries.range_mut(started..).rev();
        if let (Some(last), Some(before)) = (waiting.next(), waiting.next())
            && matches!(before.job.work, Work::Launch(_))
        {
            std::mem::swap(&mut last.job.work, &mut before.job.work);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.busy.is_empty()
    }

    pub(super) fn len(&self, stream: StreamId) -> usize {
        self.busy
            .get(&stream)
            .map_or(0, |queue| queue.entries.len())
    }

    pub(super) fn is_done(&self, point: Point) -> bool {
        self.busy
            .get(&point.stream)
            .is_none_or(|queue| queue.entries[0].job.point.serial > point.serial)
    }

    /// The next job of each busy stream.
    pub(super) fn fronts(&self) -> impl Iterator<Item = &Job> {
        self.busy.values().map(|queue| &queue.entries[0].job)
    }

    /// Every job that has not finished.
    pub(super) fn jobs(&self) -> impl Iterator<Item = &Job> {
        let entries = self.busy.values().flat_map(|queue| &queue.entries);
        entries.map(|entry| &entry.job)
    }

    /// Asks for the work up to `points`, and all that it waits for.
    pub(super) fn want(&mut self, mut points: Vec<Point>) {
        self.requests += 1;
        while let Some(point) = points.pop() {
            let Some(queue) = self.busy.get_mut(&point.stream) else {
                continue;
            };
            let count = queue
                .entries
                .partition_point(|entry| entry.job.point.serial <= point.serial);
            for entry in queue
                .entries
                .range_mut(..count)
                .rev()
                .take_while(|entry| entry.request.is_none())
            {
                entry.request = Some(self.requests);
                points.extend(&entry.job.after);
            }
        }
    }

    /// Starts the job that should run now, if any.
    pub(super) fn start_next(&mut self) -> Option<Job> {
        let now = Instant::now();
        let Self {
            reluctance,
            patience,
            ..
        } = *self;
        if self.busy.values().any(|queue| {
            queue
                .running_since
                .is_some_and(|since| now - since < patience)
        }) {
            return None;
        }
        let overdue = self.busy.iter().filter(|(_, queue)| {
            queue.entries[0].request.is_none() && now - queue.entries[0].job.queued >= reluctance
        });
        self.want(overdue.map(|(stream, _)| self.end_of(*stream)).collect());

        let ready: Vec<&Entry> = (self.busy.values())
            .filter(|queue| queue.running_since.is_none())
            .map(|queue| &queue.entries[0])
            .filter(|entry| entry.job.after.iter().all(|point| self.is_done(*point)))
            .collect();
        let wanted = ready.iter().filter(|entry| entry.request.is_some());
        let first = wanted.min_by_key(|entry| (entry.request, !entry.job.point.serial))?;
        let chosen = self
            .shuffle
            .as_mut()
            .and_then(|shuffle| shuffle.choice(&ready))
            .unwrap_or(first);
        let job = chosen.job.clone();
        self.busy.get_mut(&job.point.stream)?.running_since = Some(now);
        Some(job)
    }

    /// Removes the running job of `stream`.
    pub(super) fn finish(&mut self, stream: StreamId) {
        let Some(queue) = self.busy.get_mut(&stream) else {
            return;
        };
        queue.running_since = None;
        queue.entries.pop_front();
        if queue.entries.is_empty() {
            self.busy.remove(&stream);
        }
    }
}

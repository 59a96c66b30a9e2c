//! Spreads a launch's workgroups over the cores.
//!
//! Workgroups start in increasing order, so one that waits for an earlier one always gets its
//! answer. A core whose workgroups keep polling starts more beside them, as a GPU would have done
//! at once, so that waiting for a later one works too.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::counters::{ByInstruction, Counters, Counting};
use super::dispatch::{Check, Dispatch};
use super::exec::Core;
use super::finding::{Fault, Finding};
use super::launch::Launch;
use super::observer::Observer;
use super::sanitizer::{Ledger, Sanitizer};
use super::workgroup::Workgroup;
use crate::memory::Footprint;

/// How many instructions a polling workgroup runs before its core starts more.
const POLL_INSTRUCTIONS: u64 = 1 << 15;
/// The host memory that one core's started workgroups may take.
const RESIDENT_BYTES: usize = 32 << 20;
/// How many workgroups are interleaved when their order is shuffled.
const SHUFFLED_WORKGROUPS: usize = 8;
/// How long a core goes on after another's finding. It may come to one in an earlier workgroup,
/// and reporting the earliest makes the report the same from run to run.
const INSTRUCTIONS_AFTER_FINDING: u64 = 1 << 20;

/// What a launch did, as far as its options ask.
pub(crate) struct Outcome {
    pub(crate) counters: Counters,
    pub(crate) by_instruction: ByInstruction,
    pub(crate) footprints: Vec<Footprint>,
}

/// Runs a launch to its end.
pub(crate) fn run(dispatch: &Dispatch) -> Result<Outcome, Finding> {
    let launch = Launch::new(dispatch).map_err(|fault| Finding {
        fault: Box::new(fault),
        kernel: dispatch.kernel.metadata.name.clone(),
        site: None,
    })?;
    let queue = Queue {
        launch: &launch,
        ledger: (dispatch.options.check == Check::All).then(Ledger::new),
        next: Padded(AtomicU64::new(0)),
        failed: AtomicBool::new(false),
        outcome: Mutex::default(),
    };
    if dispatch.options.seed.is_some() || dispatch.options.last_first || launch.workgroups < 2 {
        queue.work();
    } else {
        // The calling thread works too, so a launch moves even while others fill the pool.
        rayon::in_place_scope(|scope| {
            for _ in 1..launch.workgroups.min(rayon::current_num_threads() as u64) {
                scope.spawn(|_| queue.work());
            }
            queue.work();
        });
    }
    let (by_instruction, finding) = queue
        .outcome
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    if let Some((_, finding)) = finding {
        return Err(finding);
    }
    let footprints = queue.ledger.map(|ledger| ledger.into_footprints(&launch));
    let mut counters = Counters::default();
    by_instruction.values().for_each(|own| counters += *own);
    Ok(Outcome {
        counters,
        by_instruction,
        footprints: footprints.unwrap_or_default(),
    })
}

/// Keeps a value that every core writes off the cache lines of those that they read.
#[repr(align(128))]
struct Padded<T>(T);

/// A finding and its workgroup's number.
type Failure = (u64, Finding);

/// What the cores share.
struct Queue<'a> {
    launch: &'a Launch<'a>,
    ledger: Option<Ledger>,
    next: Padded<AtomicU64>,
    failed: AtomicBool,
    outcome: Mutex<(ByInstruction, Option<Failure>)>,
}

impl Queue<'_> {
    fn work(&self) {
        let launch = self.launch;
        let mut counting = Counting::new(launch.dispatch.kernel.processor.generation);
        let mut sanitizer = self.ledger.as_ref().map(|it| Sanitizer::new(launch, it));
        let mut both;
        let observer: Option<&mut dyn Observer> =
            match (&mut sanitizer, launch.dispatch.options.counters) {
                (None, false) => None,
                (None, true) => Some(&mut counting),
                (Some(sanitizer), false) => Some(sanitizer),
                (Some(sanitizer), true) => {
                    both = (sanitizer, &mut counting);
                    Some(&mut both)
                }
            };
        let mut failure = self
            .drain(&mut Core::new(launch, observer.map(|it| it as _)))
            .err();
        if let Some(sanitizer) = sanitizer {
            failure = sanitizer.conclude(failure);
        }
        self.failed.fetch_or(failure.is_some(), Relaxed);
        let mut outcome = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        for (pc, counters) in counting.by_instruction {
            *outcome.0.entry(pc).or_default() += counters;
        }
        outcome.1 = outcome
            .1
            .take()
            .into_iter()
            .chain(failure)
            .min_by_key(|(number, finding)| (!finding.is_race(), *number));
    }

    fn claim(&self) -> Option<u64> {
        let number = (!self.failed.load(Relaxed)).then(|| self.next.0.fetch_add(1, Relaxed));
        let (count, options) = (self.launch.workgroups, self.launch.dispatch.options);
        let number = number.filter(|number| *number < count)?;
        Some(if options.last_first {
            count - 1 - number
        } else {
            number
        })
    }

    fn drain(&self, core: &mut Core) -> Result<(), Failure> {
        let (launch, options) = (self.launch, self.launch.dispatch.options);
        let mut random = options.seed.map(fastrand::Rng::with_seed);
        let capacity = match options.last_first {
            true => 1,
            false => (RESIDENT_BYTES / Workgroup::footprint(launch)).max(2),
        };
        let least = if random.is_some() {
            SHUFFLED_WORKGROUPS.min(capacity)
        } else {
            1
        };
        // The first `running` have started and not ended. The rest are spare.
        let (mut workgroups, mut running, mut wanted) = (Vec::<Workgroup>::new(), 0, least);
        let (mut last_end, mut last_growth, mut give_up) = (0, 0, u64::MAX);
        loop {
            while running < wanted
                && let Some(number) = self.claim()
            {
                if running == workgroups.len() {
                    workgroups.push(Workgroup::new(launch, running));
                }
                core.units.run(
                    #[inline(always)]
                    || workgroups[running].start(launch, number),
                );
                if let Some(observer) = &mut core.observer {
                    observer.start(workgroups[running].slot);
                }
                running += 1;
            }
            wanted = least;
            if self.failed.load(Relaxed) {
                give_up = give_up.min(core.clock + INSTRUCTIONS_AFTER_FINDING);
            }
            if running == 0 || core.clock > give_up {
                return Ok(());
            }
            if let Some(random) = &mut random {
                random.shuffle(&mut workgroups[..running]);
            }
            for index in (0..running).rev() {
                let workgroup = &mut workgroups[index];
                workgroup
                    .advance(core, random.as_mut())
                    .map_err(|finding| (workgroup.number, finding))?;
                if workgroup.has_ended() {
                    running -= 1;
                    workgroups.swap(index, running);
                    (last_end, last_growth) = (core.clock, core.clock);
                } else if core.clock - last_end > options.work_bound {
                    return Err((
                        workgroup.number,
                        workgroup.blame(launch, Fault::WorkBound(options.work_bound)),
                    ));
                }
            }
            if core.clock - last_growth > POLL_INSTRUCTIONS * running as u64 {
                if std::mem::take(&mut core.polled) {
                    wanted = (2 * running).clamp(least, capacity);
                }
                last_growth = core.clock;
            }
        }
    }
}

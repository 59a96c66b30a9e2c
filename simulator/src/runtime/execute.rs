//! Carrying out one job.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use super::queues::Job;
use super::{Code, Error, Launch, Locked, Region, Result, Work, contain_panic};
use crate::engine::{self, Check, Dispatch, Fault, Finding, Options, Outcome, Profile};
use crate::memory::{Allocation, Footprint};
use crate::settings::Sabotage;

impl Locked {
    pub(super) fn execute(&mut self, job: &Job) {
        let (eager_start, started) = (self.eager_start(job), Instant::now());
        let outcome = contain_panic(|| self.perform(job, eager_start));
        self.stream_mut(job.point.stream).eager_end = eager_start + started.elapsed();
        self.finish(job, outcome);
    }

    /// When a card would have started the job. Events tell this time, so that it does not matter
    /// to them how long the simulator put the work off.
    fn eager_start(&self, job: &Job) -> Instant {
        let earlier = job.after.iter().chain([&job.point]);
        let streams = earlier.filter_map(|point| self.streams.get(&point.stream));
        streams
            .map(|stream| stream.eager_end)
            .fold(job.queued, Instant::max)
    }

    fn perform(&mut self, job: &Job, eager_start: Instant) -> Result {
        let device = self.stream(job.point.stream).device;
        let present = self.check_present(device);
        let began = self.moment();
        let ordered = match self.settings.check_all {
            true => self.check_order(job, began, job.work.footprints()),
            false => Ok(()),
        };
        match &job.work {
            Work::Nothing | Work::Allocate(_) => {}
            Work::Mark(time) => _ = time.set(eager_start),
            Work::Free(allocation) => self.release(allocation.base),
            Work::Host(function) => {
                let status = present.map_or_else(|lost| lost.code, |()| self.status(job));
                // The function may signal any host thread, so the host counts as ordered after the stream's earlier work.
                self.observe(&job.clock);
                self.unlocked(|| function(status));
            }
            // Every call that waits for a lost device says so itself.
            _ if present.is_err() => {}
            Work::Copy { to, from } => self.copy(job, to, from)?,
            Work::Fill { to, pattern } => {
                let kept = self.keep(job, to)?;
                kept.iter().for_each(|owner| to.mark_written(owner, None));
                // SAFETY: the region lies in the allocation that `kept` keeps mapped.
                self.unlocked(|| unsafe { to.fill(*pattern) });
            }
            Work::Launch(launch) => {
                let footprints = self.launch(job, launch, device)?;
                self.check_order(job, began, footprints)?;
            }
        }
        for lossy in self
            .heap
            .lossy
            .iter()
            .filter(|lossy| job.work.may_write(lossy))
        {
            // SAFETY: the list has only live allocations, which the lock keeps so.
            unsafe { Region::within(*lossy, 0, lossy.len).fill([0; 4]) };
        }
        ordered
    }

    /// Checks that a region is still there, and keeps it mapped if it is not pageable.
    fn keep(&self, job: &Job, region: &Region) -> Result<Option<Arc<Allocation>>> {
        let Some(owner) = region.owner else {
            return Ok(None);
        };
        let checked = if self.heap.is_live(&owner) {
            region.check_bounds(Code::IllegalAddress)
        } else {
            Err(Code::IllegalAddress.because(format!("a use after free of {owner}")))
        };
        checked.map_err(|error| {
            error.about(format_args!(
                "{} on {}",
                job.work,
                self.stream_name(job.point.stream)
            ))
        })?;
        Ok(self.heap.memory.find(owner.base).cloned())
    }

    fn copy(&mut self, job: &Job, to: &Region, from: &Region) -> Result {
        let kept = (self.keep(job, to)?, self.keep(job, from)?);
        if let (Some(owner), source) = &kept {
            to.mark_written(owner, source.as_deref().map(|owner| (from, owner)));
        }
        let between_devices = to
            .device()
            .zip(from.device())
            .is_some_and(|(to, from)| to != from);
        if !(between_devices && self.settings.sabotage == Some(Sabotage::DropPeerCopy)) {
            // SAFETY: each region lies in an allocation that `kept` keeps mapped, or in pageable
            // memory, which HIP requires the program to keep until the copy is done.
            self.unlocked(|| unsafe { to.copy_from(from) });
        }
        Ok(())
    }

    /// Gives what the kernel touched, if that is being checked.
    fn launch(&mut self, job: &Job, launch: &Launch, device: usize) -> Result<Vec<Footprint>> {
        let Launch {
            function,
            grid,
            block,
            dynamic_shared_bytes,
            arguments,
        } = launch;
        let name = &function.kernel.metadata.name;
        if !self.heap.is_live(&function.image) {
            return Err(Code::IllegalAddress.because(format!(
                "the module of kernel `{name}` was unloaded before it ran"
            )));
        }
        let options = Options {
            check: if self.settings.check_all {
                Check::All
            } else {
                Check::Memory
            },
            seed: self.settings.seed,
            last_first: self.settings.last_first,
            work_bound: self
                .settings
                .work_limit
                .unwrap_or(Options::default().work_bound),
            counters: self.counting,
            stack_bytes: self.devices[device].stack_bytes,
        };
        let dispatch = Dispatch {
            kernel: &function.kernel,
            grid: *grid,
            block: *block,
            dynamic_shared_bytes: *dynamic_shared_bytes,
            arguments,
            memory: &self
                .heap
                .memory
                .address_space(device, self.devices[device].peers),
            options,
        };
        let Outcome {
            counters,
            by_instruction,
            footprints,
        } = self
            .unlocked(|| engine::run(&dispatch))
            .map_err(|finding| self.explain(job, finding))?;
        if options.counters {
            let json = serde_json::json!({
                "version": 1, "kernel": name, "device": device, "grid": grid, "block": block, "counts": counters,
                "specialised": function.kernel.is_variant,
            });
            if self.settings.print_counters {
                // A closed standard error is no reason to fail the launch.
                let _ = writeln!(std::io::stderr(), "redwave-sim: counters: {json}");
            }
            self.counters = Some(json.to_string());
        }
        if let Some(path) = &self.settings.profile {
            // One write, so that the lines of several processes do not mix.
            let line =
                serde_json::json!(Profile::new(&dispatch, &by_instruction)).to_string() + "\n";
            let file = File::options().create(true).append(true).open(path);
            (file.and_then(|mut file| file.write_all(line.as_bytes()))).map_err(|error| {
                Code::LaunchFailure.because(format!(
                    "cannot write the profile to {}: {error}",
                    path.display()
                ))
            })?;
        }
        Ok(footprints)
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        match *finding.fault {
            Fault::Global { .. }
            | Fault::OutOfBounds { .. }
            | Fault::MisalignedAtomic { .. }
            | Fault::WildJump(_) => Code::IllegalAddress.because(finding),
            Fault::WorkBound(_) => Code::LaunchTimeOut
                .because(format!("{finding}; REDWAVE_SIM_WORK_LIMIT sets the bound")),
            _ => Code::LaunchFailure.because(finding),
        }
    }
}

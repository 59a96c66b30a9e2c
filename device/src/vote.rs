//! The run-time convergence check, which the builder adds where it cannot prove that threads reach
//! a barrier or a wave operation together.

use crate::{sys, thread, wave};

/// Whether every lane of the wave says yes.
#[unsafe(export_name = redwave_abi::symbol!(wave_vote))]
extern "C" fn wave_vote(yes: bool) -> bool {
    wave::all(yes)
}

/// Whether every thread of the block says yes.
#[unsafe(export_name = redwave_abi::symbol!(block_vote))]
extern "C" fn block_vote(yes: bool) -> bool {
    let (waves, in_wave) = (wave::count(), wave::all(yes));
    if waves == 1 {
        return in_wave;
    }
    // Whole words, since a wave's byte would share its word with another's.
    let slots = sys::block_scratch(waves as u32, size_of::<u32>() as u32).cast::<u32>();
    if wave::lane() == 0 {
        // SAFETY: there is a slot for each wave, and this is its wave's only writer.
        unsafe {
            slots
                .add(thread::index() / wave::size())
                .write(in_wave.into())
        };
    }
    sys::shared_barrier();
    // A lane reads one slot at most, unless its wave is too short for that.
    let (mut slot, mut all) = (wave::lane(), true);
    while slot < waves {
        // SAFETY: every wave wrote its slot before the barrier.
        all &= unsafe { slots.add(slot).read() } != 0;
        slot += wave::last_lane() + 1;
    }
    wave::all(all)
}

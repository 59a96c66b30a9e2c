//! The simulator in processes that are forked or confined.

use redwave_harness::{Result, Test, ensure, tests};

use crate::support::simulated;

pub(crate) fn tests() -> Vec<Test> {
    let tests = tests![
        a_forked_child_gets_an_error,
        freed_addresses_leave_room_under_a_limit
    ];
    tests.into_iter().map(|test| test.alone(&[])).collect()
}

fn a_forked_child_gets_an_error() -> Result {
    let stream = simulated()?.stream()?;
    let numbers = stream.upload(&[1, 2])?;
    let mut status = -1;
    // SAFETY: the simulator's workers are the only other threads, and the child touches nothing of theirs.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // This ends a child that hangs.
            libc::alarm(60);
            let outcome = stream.download(&numbers);
            let is_explained = outcome.is_err_and(|error| error.to_string().contains("forked"));
            drop((numbers, stream));
            libc::_exit((!is_explained).into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    ensure!(status == 0, "the child's status is {status:#x}");
    assert_eq!(stream.download(&numbers)?, [1, 2]);
    Ok(())
}

fn freed_addresses_leave_room_under_a_limit() -> Result {
    let limit = libc::rlimit {
        rlim_cur: 6_000_000 << 10,
        rlim_max: 6_000_000 << 10,
    };
    // SAFETY: the call only reads `limit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    let stream = simulated()?.stream()?;
    for _ in 0..60_000 {
        stream.zeros::<u8>(4096)?;
    }
    let live: redwave::Result<Vec<_>> = (0..6000).map(|_| stream.zeros::<u8>(4096)).collect();
    Ok(live.map(drop)?)
}

//! A panic's message carries its scalars.

use std::panic;

use redwave::Grid;
use redwave_conformance::messages::*;
use redwave_harness::{Context, Result};

use crate::support::{open, panic_of, same, suite};

suite![a_message_is_the_cpus_as_far_as_it_holds_scalars];

fn a_message_is_the_cpus_as_far_as_it_holds_scalars() -> Result {
    let ((kernels, stream), x) = (open()?, [0, 1, 2, 3]);
    let mut expected = Vec::new();
    for sort in 0..MESSAGES {
        let payload = panic::catch_unwind(|| complain(sort, &x)).err();
        expected.push(
            *payload
                .and_then(|it| it.downcast::<String>().ok())
                .context("no message")?,
        );
    }
    expected.extend(["{} and 3", "3 3 3 3 3 3 3 3 {}"].map(str::to_owned));

    let (x, mut messages) = (stream.upload(&x)?, Vec::new());
    for sort in 0..expected.len() as u32 {
        kernels.fail_with_values(&stream, Grid::new(1, 40), sort, &x)?;
        messages.push(panic_of(&stream)?.message);
    }
    same(&messages, expected, "messages")
}

//! The builder keeps LLVM 22 from these faults. Each test fails without its rule.

use std::array;

use fastrand::Rng;
use hsaco_loader::{Bundle, CodeObject};
use redwave::Grid;
use redwave_conformance::{Kernels, miscompiled::*};
use redwave_harness::{Context, Result, Skip, ensure};
use redwave_llvm::Llvm;

use crate::support::{open, same, suite, wave_size, written};

suite![
    a_wrapped_index_loads_its_own_element,
    a_wrapped_index_writes_inside_the_slice,
    an_array_of_25_is_sorted,
    each_lane_masks_its_own_index,
    a_shift_into_the_sign_stays_negative,
    a_barrier_waits_for_the_round_before,
];

fn a_wrapped_index_loads_its_own_element() -> Result {
    let (kernels, stream) = open()?;
    let bytes = Vec::from_iter(i8::MIN..=i8::MAX);
    let (table, at) = (
        stream.upload(&Vec::from_iter(0..512))?,
        stream.upload(&bytes)?,
    );
    let out = written(&stream, 256, |out| {
        kernels.load_neighbours(&stream, Grid::new(1, 256), &table, &at, out)
    })?;
    let expected = (bytes.into_iter()).map(|byte| neighbours(byte).map(|index| index as u32));
    same(&out, expected, "loads")
}

fn a_wrapped_index_writes_inside_the_slice() -> Result {
    let (kernels, stream) = open()?;
    let bytes = stream.upload(&Vec::from_iter(i8::MIN..=i8::MAX))?;
    let counts = written(&stream, 512, |counts| {
        kernels.count_neighbours(&stream, Grid::new(1, 256), &bytes, counts)
    })?;
    same(&counts, [[2; 256], [0; 256]].concat(), "counts")
}

fn an_array_of_25_is_sorted() -> Result {
    let (kernels, stream) = open()?;
    let mut rng = Rng::with_seed(25);
    let mut keys = Vec::from_iter((0..64).map(|_| array::from_fn(|_| rng.u32(..))));
    let unsorted = stream.upload(&keys)?;
    let out = written(&stream, 64, |out| {
        kernels.sort_25(&stream, Grid::new(1, 64), &unsorted, out)
    })?;
    keys.iter_mut().for_each(|keys| keys.sort_unstable());
    same(&out, keys, "sort")
}

fn each_lane_masks_its_own_index() -> Result {
    let (kernels, stream) = open()?;
    let masks = Vec::from_iter(0..256);
    let (uploaded, mut sum) = (stream.upload(&masks)?, stream.zeros(1)?);
    let out = written(&stream, 256, |out| {
        kernels.mask_indices(&stream, Grid::blocks(1), &uploaded, &mut sum, out)
    })?;
    let bits = |thread: usize| masked_index(thread, masks[thread]);
    let second_lanes = (0..256).map(|thread| thread - thread % wave_size(&stream) + 1);
    same(&out, second_lanes.map(bits), "broadcast")?;
    same(&stream.download(&sum)?, [(0..256).map(bits).sum()], "sum")
}

fn a_shift_into_the_sign_stays_negative() -> Result {
    let (kernels, stream) = open()?;
    let words = stream.upload(&[-1, 0, 1])?;
    let out = written(&stream, 3, |out| {
        kernels.widen_signs(&stream, Grid::new(1, 3), &words, out)
    })?;
    same(&out, [i32::MIN.into(), 0, 0], "signs")
}

/// The simulator finishes each access at once, so only the machine code shows a missing wait.
fn a_barrier_waits_for_the_round_before() -> Result {
    let (kernels, stream) = open()?;
    let out = written(&stream, 256, |out| {
        kernels.add_in_rounds(&stream, Grid::blocks(1), 5, out)
    })?;
    same(&out, [5; 256], "rounds")?;

    let bundle = Bundle::parse(Kernels::bundle())?;
    for entry in bundle.entries().iter().filter(|it| it.target().is_some()) {
        let processor = entry.id.rsplit("--").next().unwrap_or_default();
        let body = last_loop(&CodeObject::parse(entry.bytes)?, processor, "add_in_rounds")?;
        let update = body.iter().rposition(|line| line.starts_with("ds_add"));
        let (before, after) = body.split_at(update.context("no update in the loop")?);
        let is_wait = |line: &String| line.contains("lgkmcnt(0)") || line.contains("dscnt 0x0");
        let mut until_barrier =
            (after.iter().chain(before)).take_while(|line| !line.starts_with("s_barrier"));
        ensure!(
            until_barrier.any(is_wait),
            "no wait on {processor}:\n{}",
            body.join("\n")
        );
    }
    Ok(())
}

/// The instructions from the target of a kernel's last backward branch to that branch.
fn last_loop(object: &CodeObject, processor: &str, name: &str) -> Result<Vec<String>> {
    let llvm = Llvm::get().map_err(|_| Skip::Tool("the Rust toolchain's LLVM".to_owned()))?;
    let kernel = object.kernel(name).context("no such kernel")?;
    let disassembler = llvm.disassembler(processor, kernel.wavefront_size)?;
    let code = object.code(kernel);
    let (mut end, mut lines, mut body) = (0, Vec::new(), Vec::new());
    while end < code.len() {
        let start = end;
        let instruction = disassembler.decode(&code[start..], 0);
        let instruction = instruction.context("an unknown instruction")?;
        end += instruction.len;
        // A branch's low half counts words from its end.
        let words = i16::from_le_bytes([code[start], code[start + 1]]);
        let is_branch = ["s_branch", "s_cbranch"].map(|it| instruction.text.starts_with(it));
        lines.push((start, instruction.text));
        if is_branch.contains(&true) && words < 0 {
            let top = end - 4 * usize::from(words.unsigned_abs());
            let inside = lines.iter().filter(|(offset, _)| *offset >= top);
            body = inside.map(|(_, text)| text.clone()).collect();
        }
    }
    Ok(body)
}

//! One function to compare: its source, the memory that it takes, and its inputs.

use std::fmt;

use fastrand::Rng;

use crate::types::{self, Type};

/// One argument or result of a function.
pub(crate) type Words = [u64; 4];

/// The contents of a launch's buffers: the inputs, the results, and then each parameter's.
pub(crate) type Buffers = Vec<Vec<u64>>;

/// A module whose `run` is the function to compare.
///
/// `run` takes `x`, which differs between threads, `u`, which is the same in a block, and then its
/// [`Parameter`]s. One that waits for other threads is `async`, which only the CPU's build keeps.
#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) source: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) blocks: usize,
    pub(crate) block_size: usize,
    /// Whether the kernel reads its inputs with bounds checks. The code that reports a panic
    /// changes a kernel's control flow, and takes longer to compile than a small function does.
    pub(crate) is_checked: bool,
    /// Chooses the inputs.
    pub(crate) seed: u64,
}

/// An array that a function takes.
#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) memory: Memory,
    pub(crate) element: Type,
    pub(crate) len: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// Global memory that all threads read.
    Input,
    /// Global memory, with an array for each thread to read and write.
    Output,
    /// Global memory that all threads update atomically.
    Atomics,
    Shared,
}

/// As the function declares it.
impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            memory,
            element,
            len,
        } = self;
        match memory {
            Memory::Input => write!(formatter, "{name}: &[{element}; {len}]"),
            Memory::Output => write!(formatter, "{name}: &mut [{element}; {len}]"),
            Memory::Atomics => write!(formatter, "{name}: &[Atomic<{element}>; {len}]"),
            Memory::Shared => write!(formatter, "mut {name}: Shared<[{element}; {len}]>"),
        }
    }
}

impl Case {
    /// A function of `x` and `u` alone.
    pub(crate) fn plain(name: String, source: String, seed: u64) -> Self {
        Self {
            name,
            source,
            parameters: Vec::new(),
            blocks: 16,
            block_size: 64,
            is_checked: true,
            seed,
        }
    }

    /// Each function of `template/miscompiled.rs`.
    pub(crate) fn reduced() -> impl Iterator<Item = Self> {
        let text = include_str!("../template/miscompiled.rs");
        text.split("\n\n").filter_map(|function| {
            let (_, rest) = (function.split_once("pub fn "))
                .or_else(|| function.split_once("pub async fn "))?;
            let (name, _) = rest.split_once('(')?;
            let source = format!(
                "pub mod {name} {{\nuse crate::*;\npub use self::{name} as run;\n{function}\n}}\n"
            );
            Some(Self::plain(name.to_owned(), source, 0))
        })
    }

    pub(crate) fn threads(&self) -> usize {
        self.blocks * self.block_size
    }

    /// The parameters that the host has a buffer for, each with the buffer's number of elements.
    pub(crate) fn global_parameters(&self) -> impl Iterator<Item = (&Parameter, usize)> {
        self.parameters.iter().filter_map(|it| match it.memory {
            Memory::Input | Memory::Atomics => Some((it, it.len)),
            Memory::Output => Some((it, it.len * self.threads())),
            Memory::Shared => None,
        })
    }

    /// The buffers before the launch. The inputs are each thread's `x`, and then each block's `u`.
    pub(crate) fn buffers(&self) -> Buffers {
        let mut rng = Rng::with_seed(!self.seed);
        let inputs: Vec<u64> = (0..4 * (self.threads() + self.blocks))
            .map(|_| types::word(&mut rng))
            .collect();
        let memory = self.global_parameters().map(|(parameter, elements)| {
            let bits = parameter.element.bits();
            let word = |_| match (parameter.memory, parameter.element) {
                (Memory::Atomics, Type::Float(_)) => types::whole_floats(&mut rng, bits),
                (Memory::Input, _) if rng.u8(..4) > 0 => types::word(&mut rng),
                _ => rng.u64(..),
            };
            let words = (elements * bits as usize).div_ceil(64);
            (0..words).map(word).collect()
        });
        let results = vec![0; 4 * self.threads()];
        [inputs, results].into_iter().chain(memory).collect()
    }

    /// Makes every NaN that the function may have stored the same, as Rust leaves their bits open.
    pub(crate) fn quiet_nans(&self, buffers: &mut Buffers) {
        for ((parameter, _), words) in self.global_parameters().zip(&mut buffers[2..]) {
            match parameter.element {
                Type::Float(32) => (bytemuck::cast_slice_mut::<_, f32>(words).iter_mut())
                    .filter(|value| value.is_nan())
                    .for_each(|value| *value = f32::NAN),
                Type::Float(_) => (bytemuck::cast_slice_mut::<_, f64>(words).iter_mut())
                    .filter(|value| value.is_nan())
                    .for_each(|value| *value = f64::NAN),
                _ => {}
            }
        }
    }

    /// Describes the first difference between the buffers that two launches left.
    pub(crate) fn difference(&self, actual: &Buffers, expected: &Buffers) -> Option<String> {
        let [inputs, gave, right] = [&expected[0], &actual[1], &expected[1]]
            .map(|words| -> &[Words] { words.as_chunks().0 });
        let mut wrong = (0..self.threads()).filter(|&thread| gave[thread] != right[thread]);
        if let Some(thread) = wrong.next() {
            return Some(format!(
                "{} threads differ. Thread {thread} has x = {:x?} and u = {:x?}, and gave {:x?} instead of {:x?}",
                wrong.count() + 1,
                inputs[thread],
                inputs[self.threads() + thread / self.block_size],
                gave[thread],
                right[thread],
            ));
        }
        let memory = self
            .global_parameters()
            .zip(actual.iter().zip(expected).skip(2));
        let mut wrong = memory.filter(|(_, (actual, expected))| actual != expected);
        let ((parameter, _), (actual, expected)) = wrong.next()?;
        let word = (0..actual.len()).find(|&word| actual[word] != expected[word])?;
        Some(format!(
            "word {word} of `{}` is {:x} instead of {:x}",
            parameter.name, actual[word], expected[word],
        ))
    }
}

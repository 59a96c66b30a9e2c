//! Runs listings in the disassembler's own syntax, so no test needs an assembler.

mod arithmetic;
mod coverage;
mod instructions;
mod launches;

use std::sync::Arc;

use hsaco_loader::CodeObject;

use super::code::Code;
use super::counters::Counters;
use super::isa::Detail;
use super::lower::{Lowering, class};
use super::{Dispatch, Finding, Kernel, Options, Processor, run};
use crate::memory::{Kind, Memory};

/// Any kernel's metadata will do as a start, since the type cannot be built from nothing.
const TEMPLATE: &[u8] = include_bytes!("../../../../hsaco-loader/tests/fixtures/v5-gfx1100.hsaco");
const BUFFER_WORDS: usize = 1024;

/// A launch of a listing whose instructions are separated by `;`. Each counts as one word, so a
/// branch's operand is a number of instructions.
///
/// The kernel has 256 bytes of shared memory and 16 of private memory. It starts with a zeroed buffer's
/// address in `s[4:5]`, the thread's number in `v0` and, before RDNA4, the block's in `s2`.
struct Trial {
    processor: &'static str,
    blocks: u32,
    threads: u32,
    options: Options,
}

impl Trial {
    /// One wave.
    fn on(processor: &'static str) -> Self {
        let threads = Processor::named(processor).unwrap().wave_size;
        Self {
            processor,
            blocks: 1,
            threads,
            options: Options {
                work_bound: 1 << 24,
                ..Options::default()
            },
        }
    }

    /// Gives the buffer's words afterwards.
    fn run(&self, listing: &str) -> Result<(Vec<u32>, Counters), Finding> {
        let processor = Processor::named(self.processor).unwrap();
        let mut memory = Memory::default();
        let mut zeroed = |words: usize| memory.allocate(4 * words as u64, 0, Kind::Module).unwrap();
        let (image, buffer) = (zeroed(1), zeroed(BUFFER_WORDS));

        let listing = format!("s_load_b64 s[4:5], s[0:1], 0x0; {listing}; s_endpgm");
        let detail = |(index, text): (u64, &str)| Detail {
            address: 4 * index,
            len: 4,
            class: class(text),
            text: text.into(),
        };
        let details = (0..)
            .zip(listing.split(';').map(str::trim))
            .map(detail)
            .collect();
        let code = Arc::new(Code::lower(
            details,
            Lowering::new(processor, processor.wave_size),
            image,
        ));

        let mut metadata = CodeObject::parse(TEMPLATE).unwrap().kernels()[0].clone();
        metadata.name = "trial".into();
        metadata.arguments.clear();
        (metadata.kernarg_segment_size, metadata.wavefront_size) = (8, processor.wave_size);
        let descriptor = &mut metadata.descriptor;
        (
            descriptor.group_segment_size,
            descriptor.private_segment_size,
        ) = (256, 16);
        // 64 VGPRs, denormals, DX10 clamp and IEEE mode; the arguments' address and the block's x.
        (descriptor.rsrc1, descriptor.rsrc3) = (0x00af_0007, 15);
        (descriptor.rsrc2, descriptor.code_properties) = (0x84, 8);

        let outcome = run(&Dispatch {
            kernel: &Kernel {
                atomics: Vec::new(),
                is_variant: false,
                signatures: Arc::default(),
                metadata,
                processor,
                code,
                entry: 0,
            },
            grid: [self.blocks, 1, 1],
            block: [self.threads, 1, 1],
            dynamic_shared_bytes: 0,
            arguments: &buffer.base.to_le_bytes(),
            memory: &memory.address_space(0, 0),
            options: self.options,
        })?;
        // SAFETY: the buffer is live, aligned and this long, and the launch has ended.
        let words = unsafe { std::slice::from_raw_parts(buffer.base as *const u32, BUFFER_WORDS) };
        Ok((words.to_vec(), outcome.counters))
    }

    /// What each thread leaves in `v1`.
    fn v1(&self, listing: &str) -> Vec<u32> {
        let stored =
            format!("{listing}; v_lshlrev_b32 v63, 2, v0; global_store_b32 v63, v1, s[4:5]");
        let (words, _) = self
            .run(&stored)
            .unwrap_or_else(|finding| panic!("{finding}"));
        words[..self.threads as usize].to_vec()
    }

    fn finding(&self, listing: &str) -> String {
        self.run(listing).expect_err(listing).to_string()
    }
}

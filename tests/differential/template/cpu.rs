// Reads a launch from standard input, runs it, and writes its buffers to standard output, until the
// input ends. A launch is five numbers, and then each buffer's length and words.

use std::io::{Read, Write};

type Words = [u64; 4];

enum Function {
    Plain(fn(&Thread) -> Words),
    Waiting(fn(&Thread) -> std::pin::Pin<Box<dyn Future<Output = Words>>>),
}

/// What a thread's arguments are made from.
struct Thread<'a> {
    x: Words,
    u: Words,
    index: usize,
    buffers: &'a [*mut u64],
}

impl Thread<'_> {
    unsafe fn element<T>(&self, buffer: usize) -> &'static mut T {
        unsafe { &mut *(self.buffers[buffer] as *mut T).add(self.index) }
    }
}

fn bytes_of(words: &mut [u64]) -> &mut [u8] {
    unsafe { words.align_to_mut().1 }
}

fn read(len: usize) -> Option<Vec<u64>> {
    let mut words = vec![0; len];
    std::io::stdin().read_exact(bytes_of(&mut words)).ok().map(|()| words)
}

fn main() {
    while let Some(header) = read(5) {
        let [function, blocks, block_size, wave_size, buffers] = std::array::from_fn(|i| header[i] as usize);
        let mut buffers: Vec<_> = (0..buffers).map(|_| read(read(1).unwrap()[0] as usize).unwrap()).collect();
        let pointers: Vec<_> = buffers.iter_mut().map(|words| words.as_mut_ptr()).collect();
        let (inputs, results) = (pointers[0] as *const Words, pointers[1] as *mut Words);
        for block in 0..blocks {
            model::start_block(block, block_size, wave_size);
            let u = unsafe { *inputs.add(blocks * block_size + block) };
            let thread = |thread: usize| {
                let index = block * block_size + thread;
                model::switch_to(thread);
                Thread { x: unsafe { *inputs.add(index) }, u, index, buffers: &pointers }
            };
            let seen: Vec<Words> = match FUNCTIONS[function] {
                Function::Plain(run) => (0..block_size).map(|index| run(&thread(index))).collect(),
                Function::Waiting(start) => model::run((0..block_size).map(|index| start(&thread(index))).collect()),
            };
            unsafe { results.add(block * block_size).copy_from(seen.as_ptr(), block_size) };
        }
        // Without the line buffer of `stdout`, which would search every byte.
        let mut output = std::mem::ManuallyDrop::new(unsafe { <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(1) });
        for words in &mut buffers {
            output.write_all(bytes_of(words)).unwrap();
        }
    }
}

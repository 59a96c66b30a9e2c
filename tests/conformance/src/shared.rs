use redwave_device::prelude::*;

#[kernel(block = 128)]
pub fn guarded_copy(x: &[u32], y: Output<u32, PerThread>) {
    let element = y.element();
    let mut value = 0;
    if let Some((i, _)) = element {
        value = x.get(i).copied().unwrap_or(0);
    }
    block::barrier();
    if let Some((_, y)) = element {
        *y = value;
    }
}

#[kernel(block = 256)]
pub fn reverse_ids(out: Output<u32, PerThread>, ids: Shared<[u32; 256]>) {
    let ids = block::sync(ids.fill(|i| i as u32));
    if let Some((_, out)) = out.element() {
        *out = ids[255 - thread::index()];
    }
}

/// Two static arrays and two launch-sized ones, of different alignments, refilled each round.
#[kernel]
pub fn four_arrays(
    rounds: usize,
    out: Output<[u64; 6], PerThread>,
    mut a: Shared<[u8; 7]>,
    mut b: Shared<[u8]>,
    mut c: Shared<[u64; 300]>,
    mut d: Shared<[[u32; 4]]>,
) {
    let mut seen = [0, 0, 0, 0, b.len() as u64, d.is_empty().into()];
    for round in 0..rounds {
        let salt = round + block::index();
        let all = block::sync((
            a.fill(|i| (i + salt) as u8),
            b.fill(|i| (3 * i + salt) as u8),
            c.fill(|i| ((i + salt) as u64) << 33),
            d.fill(|i| [0, 0, 0, (5 * i + salt) as u32]),
        ));
        let other = thread::index() + 41;
        seen[0] += u64::from(all.0[other % 7]);
        seen[1] += all.1.iter().map(|&byte| u64::from(byte)).sum::<u64>();
        seen[2] += all.2[other % 300];
        seen[3] += all.3.last().map_or(0, |last| last[3].into());
        (a, b, c, d) = block::sync(all);
    }
    if let Some((_, out)) = out.element() {
        *out = seen;
    }
}

/// Takes an array along every edge between the phases.
#[kernel]
pub fn phases(out: Output<[u32; 3], PerThread>, counts: Shared<[u32; 5]>) {
    let mine = thread::index() % 5;
    let counts = block::sync(counts.fill(|i| 100 * i as u32).then_atomic());
    counts[mine].fetch_add(1);
    let counts = block::sync(counts);
    let counted = counts[mine];
    let counts = block::sync(counts.then_atomic());
    counts[mine].fetch_add(1);
    block::barrier();
    let counted_twice = counts[mine].load();
    let counts = block::sync(counts.then_blank());
    let counts = block::sync(counts.fill(|i| i as u32));
    if let Some((_, out)) = out.element() {
        *out = [counted, counted_twice, counts[4 - mine]];
    }
}

/// Each thread writes its own slot, then the next thread's, and reads its own. A block has one
/// slot more than it has threads.
#[kernel]
pub fn pass_through_memory(mut slots: Output<u32, Scatter>, out: Output<u32, PerThread>) {
    let mine = thread::global_index() + block::index();
    // SAFETY: between two barriers each slot has one thread, and `write` has checked the index.
    let received = unsafe {
        slots.write(mine, u32::MAX);
        block::barrier();
        slots.write(mine + 1, thread::index() as u32);
        block::barrier();
        slots.as_mut_ptr().add(mine).read()
    };
    if let Some((_, out)) = out.element() {
        *out = received;
    }
}

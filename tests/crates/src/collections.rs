//! Collections of a fixed capacity, which live in a thread's private memory.

use heapless::{BinaryHeap, Deque, binary_heap::Min, index_map::FnvIndexMap};

use crate::Words;

/// Each word is an operation on a heap, a queue and a hash map.
pub(crate) fn heapless_queues(input: &Words) -> Words {
    let mut heap = BinaryHeap::<i16, Min, 12>::new();
    let mut queue = Deque::<u8, 5>::new();
    let mut map = FnvIndexMap::<u8, u16, 16>::new();
    let mut output = *input;
    for word in &mut output.0 {
        let (key, value) = ((*word >> 8) as u8 % 24, (*word >> 16) as u16);
        *word = match *word % 8 {
            0 | 1 => heap.push(value as i16).is_ok().into(),
            2 => heap.pop().map_or(2, |least| least as u32),
            3 => queue.push_front(key).is_ok().into(),
            4 => queue.pop_back().map_or(u32::MAX, u32::from),
            5 | 6 => map
                .insert(key, value)
                .map_or(u32::MAX, |old| old.unwrap_or(0).into()),
            _ => map.swap_remove(&key).map_or(u32::MAX, u32::from),
        };
    }
    output
}

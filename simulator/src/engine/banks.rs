//! Bank conflicts in shared memory.
//!
//! One pass serves a group of lanes, and one word of each bank. The banks, and the groups of a read,
//! are those that were measured on cards: see <https://github.com/nod-ai/amd-shark-ai>, under
//! `docs/empirical-lds`. A write or an atomic operation is taken to go by neighbouring lanes.

use hsaco_loader::Generation;

use super::isa::Direction;
use super::observer::Access;
use super::row::{LANES, lanes_of};

/// The groups of a 16-byte read among 32 lanes, where they are not neighbours.
const RDNA3_AND_CDNA: [u32; 4] = [0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000];
const CDNA4: [u32; 2] = [0x0ff0_f00f, 0xf00f_0ff0];

/// One access of a whole wave. An instruction such as `ds_read2` makes two.
pub(super) struct WaveAccess {
    bytes: u8,
    direction: Direction,
    /// Each lane that takes part, and its address.
    lanes: Vec<(usize, u64)>,
}

impl WaveAccess {
    /// Adds the part of an access that 32 lanes make to the first of `accesses` that lacks those lanes.
    pub(super) fn collect(accesses: &mut Vec<Self>, part: &Access) {
        let first = part.first_lane.unwrap_or(0);
        let lanes = lanes_of(part.lanes).map(|lane| (first + lane, part.addresses[lane]));
        let lacks_them = |it: &&mut Self| {
            it.lanes
                .iter()
                .all(|(lane, _)| lane / LANES != first / LANES)
        };
        match accesses.iter_mut().find(lacks_them) {
            Some(access) => access.lanes.extend(lanes),
            None => accesses.push(Self {
                bytes: part.bytes,
                direction: part.direction,
                lanes: lanes.collect(),
            }),
        }
    }

    /// The passes that it takes beyond one for each group.
    pub(super) fn conflicts(&self, generation: Generation) -> u64 {
        let banks = if generation == Generation::Cdna4 {
            64
        } else {
            32
        };
        let words = usize::from(self.bytes.div_ceil(4).next_power_of_two());
        let scattered: &[u32] = match (self.direction, words, generation) {
            (_, _, Generation::Rdna4) => &[],
            (Direction::Read, 4, Generation::Cdna4) => &CDNA4,
            (Direction::Read, 4, _) => &RDNA3_AND_CDNA,
            _ => &[],
        };
        let group = |lane: usize| match scattered
            .iter()
            .position(|group| group >> (lane % LANES) & 1 == 1)
        {
            Some(group) => lane / LANES * scattered.len() + group,
            None => lane * words / banks,
        };
        let mut wanted = Vec::new();
        for &(lane, address) in &self.lanes {
            let words = address / 4..(address + u64::from(self.bytes)).div_ceil(4);
            wanted.extend(words.map(|word| (group(lane), word % banks as u64, word)));
        }
        wanted.sort_unstable();
        // Lanes that want the same word share it, unless the access is atomic.
        if self.direction != Direction::Atomic {
            wanted.dedup();
        }
        let passes =
            |group: &[(usize, u64, u64)]| group.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len).max();
        (wanted.chunk_by(|a, b| a.0 == b.0).filter_map(passes))
            .map(|passes| passes as u64 - 1)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether two lanes conflict when they read different words of one bank.
    fn conflict(generation: Generation, bytes: u8, [a, b]: [usize; 2]) -> bool {
        let (direction, lanes) = (Direction::Read, vec![(a, 0), (b, 1024)]);
        WaveAccess {
            bytes,
            direction,
            lanes,
        }
        .conflicts(generation)
            == 1
    }

    #[test]
    fn lanes_conflict_within_the_measured_groups() {
        use Generation::*;
        let cases: [(_, _, &[_]); 9] = [
            (Rdna3, 4, &[0..=31]),
            (Rdna3, 8, &[0..=15]),
            (Rdna3, 16, &[0..=3, 20..=23]),
            (Cdna3, 4, &[0..=31]),
            (Cdna3, 16, &[0..=3, 20..=23]),
            (Rdna4, 16, &[0..=7]),
            (Cdna4, 4, &[0..=63]),
            (Cdna4, 8, &[0..=31]),
            (Cdna4, 16, &[0..=3, 12..=15, 20..=27]),
        ];
        for (generation, bytes, group) in cases {
            for lane in 1..64 {
                let shares = group.iter().any(|lanes| lanes.contains(&lane));
                assert_eq!(
                    conflict(generation, bytes, [0, lane]),
                    shares,
                    "{generation:?} {bytes} {lane}"
                );
            }
        }
        assert!(conflict(Cdna3, 16, [36, 48]) && !conflict(Cdna3, 16, [36, 16]));
    }

    #[test]
    fn a_stride_of_32_words_meets_only_half_of_64_banks() {
        let lanes = Vec::from_iter((0..32).map(|lane| (lane, 128 * lane as u64)));
        let access = WaveAccess {
            bytes: 4,
            direction: Direction::Read,
            lanes,
        };
        assert_eq!(
            [Generation::Cdna3, Generation::Cdna4].map(|it| access.conflicts(it)),
            [31, 15]
        );
    }
}

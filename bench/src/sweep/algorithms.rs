//! The table of what the sweep measures.

use anyhow::Result;
use redwave_device::{bf16, f16};

use super::trial::Times;
use super::{cases, trial::Trial};

/// What an algorithm is timed beside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Peer {
    Cub,
    /// For what CUB lacks.
    Thrust,
    PyTorch,
    Copy,
}

impl Peer {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cub => "CUB",
            Self::Thrust => "Thrust",
            Self::PyTorch => "PyTorch",
            Self::Copy => "copy",
        }
    }
}

pub(super) struct Algorithm {
    pub(super) name: &'static str,
    pub(super) peer: Peer,
    pub(super) instances: &'static [Instance],
}

/// An algorithm for some types.
pub(super) struct Instance {
    pub(super) types: &'static str,
    /// The function of `peers.cu` that does the same.
    function: &'static str,
    pub(super) run: fn(&mut Trial<'_>) -> Result<Times>,
}

impl Algorithm {
    /// CUDA C++ whose `run` calls the instance with the number in its first size.
    pub(super) fn source(&self) -> String {
        let functions = Vec::from_iter(self.instances.iter().map(|it| it.function)).join(", ");
        format!(
            "{}int run(cudaStream_t stream, void *const *buffers, const size_t *sizes) {{
                int (*functions[])(Call) = {{{functions}}};
                return functions[sizes[0]]({{stream, buffers, int(sizes[1]), sizes[2]}});
            }}\n",
            include_str!("peers.cu")
        )
    }
}

/// Each instance is our method, its types, and any further arguments of the C++ function. Before
/// them stand the function of [`cases`] with any further arguments of its own, the parameters of
/// our method with what is passed for them, and the C++ function.
macro_rules! table {
    ($($name:ident, $peer:ident: $($case:ident $more:tt $parameters:tt $arguments:tt $function:ident [$($method:ident $types:tt $($flag:literal)?),*])+;)*) => {
        &[$(Algorithm {
            name: stringify!($name),
            peer: Peer::$peer,
            instances: &[$($(table!(@ $case $more $parameters $arguments $function $method $types $($flag)?),)*)+],
        }),*]
    };
    (@ $case:ident [$($more:literal)?] ($($parameter:ident),*) ($($argument:expr),*) $function:ident $method:ident ($($T:ty),*) $($flag:literal)?) => {
        Instance {
            types: stringify!($($T),*),
            function: stringify!($function<$($T),* $(, $flag)?>),
            run: |trial| cases::$case::<$($T),* $(, $more)?>(trial, |kernels, stream, $($parameter),*| kernels.$method(stream, $($argument),*)),
        }
    };
}

#[rustfmt::skip]
pub(super) const ALL: &[Algorithm] = table! {
    map, Copy: map [] (x, y) (x, y) square [square_u8(u8), square_u16(u16), square_f32(f32), square_f64(f64)]
        map_two [] (a, b, y) (a, b, y) add [add_f32(f32)];
    reduce, Cub: reduce [] (x, y) (x, y) sum [sum_u8(u8), sum_u32(u32), sum_f32(f32), sum_f64(f64)];
    map_reduce, Cub: reduce [] (x, y) (x, y) sum_of_squares [squares_u16(u16), squares_f32(f32), squares_f64(f64)];
    arg_min, Cub: arg_min [] (x, y, i) (x, y, i) arg_min [arg_min_u16(u16), arg_min_f32(f32), arg_min_u64(u64)];
    reduce_by_segment, Cub: reduce_by_segment [] (x, o, y) (x, o, y) segment_sums
        [segment_sums_u16(u16), segment_sums_f32(f32), segment_sums_u64(u64)];
    reduce_by_key, Cub: reduce_by_key [] (k, v, u, t, n) (k, v, u, t, n) run_sums
        [run_sums_u16(u16, u32), run_sums_u32(u32, f32), run_sums_u64(u64, u64)];
    run_lengths, Cub: run_lengths [] (k, u, l, n) (k, u, l, n) run_lengths
        [run_lengths_u8(u8), run_lengths_u32(u32), run_lengths_u64(u64)];
    inclusive_scan, Cub: scan [] (x, y) (x, y) inclusive [inclusive_u16(u16), inclusive_u32(u32), inclusive_f64(f64)];
    exclusive_scan, Cub: scan [] (x, y) (x, y) exclusive [exclusive_u8(u8), exclusive_f32(f32), exclusive_u64(u64)];
    scan_by_key, Cub: scan_by_key [] (k, v, y) (k, v, y) scan_runs
        [scan_runs_u16(u16, u32), scan_runs_u32(u32, f32), scan_runs_u64(u64, u64)];
    scan_by_segment, Cub: scan_by_segment [] (x, o, y) (x, o, y) scan_segments
        [scan_segments_u16(u16), scan_segments_f32(f32), scan_segments_u64(u64)];
    sort_keys, Cub: sort [] (k) (k) sort_keys [sort_u8(u8), sort_u16(u16), sort_u32(u32), sort_f32(f32), sort_u64(u64)];
    sort_pairs, Cub: sort_pairs [] (k, v) (k, v) sort_pairs
        [sort_pairs_u32(u32, u32), sort_pairs_u16(u16, u64), sort_pairs_f64(f64, u32) true];
    sort_by_segment, Cub: sort_by_segment [] (k, o) (k, o) sort_segments
        [sort_segments_u16(u16), sort_segments_f32(f32), sort_segments_u64(u64)];
    merge_sort, Cub: sort [] (k) (k) merge_sort [merge_sort_u16(u16), merge_sort_u32(u32), merge_sort_f64(f64)];
    top_k, PyTorch: top_k [] (x, y, i) (x, y, i) top [top_f16(f16), top_f32(f32), top_f64(f64)];
    select, Cub: select [] (x, y, n, l) (x, y, n, l) select_below [select_u8(u8), select_f32(f32), select_u64(u64)];
    partition, Cub: partition [] (x, y, r, n, l) (x, y, r, n, l) partition_below
        [partition_u16(u16), partition_u32(u32), partition_f64(f64)];
    unique, Cub: unique [] (x, y, n) (x, y, n) unique [unique_u16(u16), unique_u32(u32), unique_u64(u64)];
    lower_bound, Thrust: lower_bound [] (s, x, y) (s, x, y) lower_bound
        [lower_bound_u16(u16), lower_bound_f32(f32), lower_bound_u64(u64)];
    gather, Thrust: by_indices [false] (x, i, y) (x, i, y) gather [gather_u16(u16), gather_u32(u32), gather_u64(u64)];
    scatter, Thrust: by_indices [true] (x, i, y) (x, i, y) scatter [scatter_u16(u16), scatter_u32(u32), scatter_u64(u64)];
    histogram, Cub: even [] (x, c) (x, .., c) even [even_u8(u8), even_u16(u16)]
        even [] (x, c) (x, 0.0..2.0, c) even [even_f32(f32), even_f64(f64)];
    histogram_by_edges, Cub: by_edges [] (x, e, c) (x, e, c) by_edges [edges_u16(u16), edges_f32(f32), edges_f64(f64)];
    transpose, PyTorch: matrix [true] (x, y) (x, y) transpose [transpose_f16(f16), transpose_f32(f32), transpose_f64(f64)];
    softmax, PyTorch: matrix [false] (x, y) (x, y) softmax [softmax_f16(f16), softmax_bf16(bf16), softmax_f32(f32)];
};

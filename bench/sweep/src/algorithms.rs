//! An instance of each algorithm for each type that the sweep times.

use core::cmp::Reverse;

use redwave_algorithms::*;
use redwave_device::prelude::*;

/// Declares `$algorithm!(name = type, $more…)` for each name and type.
macro_rules! each {
    ($algorithm:ident $more:tt: $($name:ident $T:ty),*) => { $(each!(@ $algorithm $name $T, $more);)* };
    (@ $algorithm:ident $name:ident $T:ty, [$($more:tt)*]) => { $algorithm!(pub $name = $T, $($more)*); };
}

map!(pub square_u8 = |x: u8| -> u8 { x.wrapping_mul(x) });
map!(pub square_u16 = |x: u16| -> u16 { x.wrapping_mul(x) });
map!(pub square_f32 = |x: f32| -> f32 { x * x });
map!(pub square_f64 = |x: f64| -> f64 { x * x });
map!(pub add_f32 = |a: f32, b: f32| -> f32 { a + b });

each!(reduce [Sum]: sum_u8 u8, sum_f32 f32, sum_f64 f64);
reduce!(pub squares_u16 = |x: u16| -> u16 { x.wrapping_mul(x) }, Sum);
reduce!(pub squares_f32 = |x: f32| -> f32 { x * x }, Sum);
reduce!(pub squares_f64 = |x: f64| -> f64 { x * x }, Sum);
each!(arg_min []: arg_min_u16 u16, arg_min_f32 f32, arg_min_u64 u64);
each!(reduce_by_segment [Sum]: segment_sums_u16 u16, segment_sums_f32 f32, segment_sums_u64 u64);
reduce_by_key!(pub run_sums_u16 = u16, u32, Sum);
reduce_by_key!(pub run_sums_u32 = u32, f32, Sum);
reduce_by_key!(pub run_sums_u64 = u64, u64, Sum);
each!(run_lengths []: run_lengths_u8 u8, run_lengths_u32 u32, run_lengths_u64 u64);

each!(inclusive_scan [Sum]: inclusive_u16 u16, inclusive_u32 u32, inclusive_f64 f64);
each!(exclusive_scan [Sum]: exclusive_u8 u8, exclusive_f32 f32, exclusive_u64 u64);
inclusive_scan_by_key!(pub scan_runs_u16 = u16, u32, Sum);
inclusive_scan_by_key!(pub scan_runs_u32 = u32, f32, Sum);
inclusive_scan_by_key!(pub scan_runs_u64 = u64, u64, Sum);
each!(inclusive_scan_by_segment [Sum]: scan_segments_u16 u16, scan_segments_f32 f32, scan_segments_u64 u64);

each!(radix_sort []: sort_u8 u8, sort_u16 u16, sort_u32 u32, sort_f32 f32, sort_u64 u64);
radix_sort!(pub sort_pairs_u32 = u32, u32);
radix_sort!(pub sort_pairs_u16 = u16, u64);
radix_sort!(pub sort_pairs_f64 = |x: f64| -> Reverse<f64> { Reverse(x) }, u32);
each!(sort_by_segment []: sort_segments_u16 u16, sort_segments_f32 f32, sort_segments_u64 u64);
merge_sort!(pub merge_sort_u16 = |a: u16, b: u16| a < b);
merge_sort!(pub merge_sort_u32 = |a: u32, b: u32| a < b);
merge_sort!(pub merge_sort_f64 = |a: f64, b: f64| a < b);
each!(top_k []: top_f16 f16, top_f32 f32, top_f64 f64);

select!(pub select_u8(limit: u8) = |x: u8| x < limit);
select!(pub select_f32(limit: f32) = |x: f32| x < limit);
select!(pub select_u64(limit: u64) = |x: u64| x < limit);
partition!(pub partition_u16(limit: u16) = |x: u16| x < limit);
partition!(pub partition_u32(limit: u32) = |x: u32| x < limit);
partition!(pub partition_f64(limit: f64) = |x: f64| x < limit);
each!(unique []: unique_u16 u16, unique_u32 u32, unique_u64 u64);

each!(lower_bound []: lower_bound_u16 u16, lower_bound_f32 f32, lower_bound_u64 u64);
each!(gather []: gather_u16 u16, gather_u32 u32, gather_u64 u64);
each!(scatter []: scatter_u16 u16, scatter_u32 u32, scatter_u64 u64);
each!(histogram []: even_u8 u8, even_u16 u16, even_f32 f32, even_f64 f64);
each!(histogram_by_edges []: edges_u16 u16, edges_f32 f32, edges_f64 f64);

transpose!(pub transpose_f16 = f16);
transpose!(pub transpose_f32 = f32);
transpose!(pub transpose_f64 = f64);
softmax!(pub softmax_f16 = f16);
softmax!(pub softmax_bf16 = bf16);
softmax!(pub softmax_f32 = f32);

//! Scalar integer and bit operations. The flag is SCC.

use super::integer::{add_carrying, found, sub_borrowing};
use super::operation::Table;

macro_rules! bits {
    ($U:ty, $I:ty, $n:literal) => {
        operations! { by_lane:
            [concat!("s_mov_b", $n), concat!("s_movk_i", $n)] |a: $U| -> $U { a }
            [concat!("s_cselect_b", $n), concat!("s_cmov_b", $n), concat!("s_cmovk_i", $n)]
                |a: $U, b: $U, first: bool| -> $U { if first { a } else { b } }
            [concat!("s_not_b", $n)] |a: $U| -> ($U, bool) { tested(!a) }
            [concat!("s_and_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(a & b) }
            [concat!("s_or_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(a | b) }
            [concat!("s_xor_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(a ^ b) }
            [concat!("s_nand_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(!(a & b)) }
            [concat!("s_nor_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(!(a | b)) }
            [concat!("s_xnor_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(!(a ^ b)) }
            [concat!("s_and_not0_b", $n), concat!("s_andn1_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(!a & b) }
            [concat!("s_and_not1_b", $n), concat!("s_andn2_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(a & !b) }
            [concat!("s_or_not0_b", $n), concat!("s_orn1_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(!a | b) }
            [concat!("s_or_not1_b", $n), concat!("s_orn2_b", $n)] |a: $U, b: $U| -> ($U, bool) { tested(a | !b) }
            [concat!("s_lshl_b", $n)] |a: $U, shift: u32| -> ($U, bool) { tested(a.wrapping_shl(shift)) }
            [concat!("s_lshr_b", $n)] |a: $U, shift: u32| -> ($U, bool) { tested(a.wrapping_shr(shift)) }
            [concat!("s_ashr_i", $n)] |a: $I, shift: u32| -> ($I, bool) { tested(a.wrapping_shr(shift)) }
            [concat!("s_bfm_b", $n)] |bits: u32, offset: u32| -> $U { (!<$U>::MAX.wrapping_shl(bits)).wrapping_shl(offset) }
            [concat!("s_bfe_u", $n)] |a: $U, field: u32| -> ($U, bool) {
                let unused = <$U>::BITS.saturating_sub(field >> 16 & 0x7f);
                tested(a.wrapping_shr(field).unbounded_shl(unused).wrapping_shr(unused))
            }
            [concat!("s_bfe_i", $n)] |a: $I, field: u32| -> ($I, bool) {
                let unused = <$U>::BITS.saturating_sub(field >> 16 & 0x7f);
                tested(a.wrapping_shr(field).unbounded_shl(unused).wrapping_shr(unused))
            }
            [concat!("s_brev_b", $n)] |a: $U| -> $U { a.reverse_bits() }
            [concat!("s_bcnt0_i32_b", $n)] |a: $U| -> (u32, bool) { tested(a.count_zeros()) }
            [concat!("s_bcnt1_i32_b", $n)] |a: $U| -> (u32, bool) { tested(a.count_ones()) }
            [concat!("s_ff0_i32_b", $n)] |a: $U| -> u32 { found(a.trailing_ones(), <$U>::BITS) }
            [concat!("s_ctz_i32_b", $n), concat!("s_ff1_i32_b", $n)] |a: $U| -> u32 { found(a.trailing_zeros(), <$U>::BITS) }
            [concat!("s_clz_i32_u", $n), concat!("s_flbit_i32_b", $n)] |a: $U| -> u32 { found(a.leading_zeros(), <$U>::BITS) }
            [concat!("s_bitset0_b", $n)] |bit: u32, old: $U| -> $U { old & !<$U>::wrapping_shl(1, bit) }
            [concat!("s_bitset1_b", $n)] |bit: u32, old: $U| -> $U { old | <$U>::wrapping_shl(1, bit) }
            [concat!("s_bitcmp0_b", $n)] |a: $U, bit: u32| -> bool { a.wrapping_shr(bit) & 1 == 0 }
            [concat!("s_bitcmp1_b", $n)] |a: $U, bit: u32| -> bool { a.wrapping_shr(bit) & 1 == 1 }
            [concat!("s_quadmask_b", $n)] |a: $U| -> ($U, bool) { tested(per_quad(a.into(), 1) as $U) }
            [concat!("s_wqm_b", $n)] |a: $U| -> ($U, bool) { tested(per_quad(a.into(), 4) as $U) }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    bits!(u32, i32, "32"),
    bits!(u64, i64, "64"),
    operations! { by_lane:
        ["s_add_u32", "s_add_co_u32"] |a: u32, b: u32| -> (u32, bool) { a.overflowing_add(b) }
        ["s_sub_u32", "s_sub_co_u32"] |a: u32, b: u32| -> (u32, bool) { a.overflowing_sub(b) }
        ["s_add_i32", "s_add_co_i32", "s_addk_i32", "s_addk_co_i32"] |a: i32, b: i32| -> (i32, bool) { a.overflowing_add(b) }
        ["s_sub_i32", "s_sub_co_i32"] |a: i32, b: i32| -> (i32, bool) { a.overflowing_sub(b) }
        ["s_addc_u32", "s_add_co_ci_u32"] |a: u32, b: u32, carry: bool| -> (u32, bool) { add_carrying(a, b, carry) }
        ["s_subb_u32", "s_sub_co_ci_u32"] |a: u32, b: u32, borrow: bool| -> (u32, bool) { sub_borrowing(a, b, borrow) }
        ["s_add_nc_u64"] |a: u64, b: u64| -> u64 { a.wrapping_add(b) }
        ["s_sub_nc_u64"] |a: u64, b: u64| -> u64 { a.wrapping_sub(b) }
        ["s_mul_u64"] |a: u64, b: u64| -> u64 { a.wrapping_mul(b) }
        ["s_mul_i32", "s_mulk_i32"] |a: i32, b: i32| -> i32 { a.wrapping_mul(b) }
        ["s_mul_hi_u32"] |a: u32, b: u32| -> u32 { ((u64::from(a) * u64::from(b)) >> 32) as u32 }
        ["s_mul_hi_i32"] |a: i32, b: i32| -> i32 { ((i64::from(a) * i64::from(b)) >> 32) as i32 }
        ["s_lshl1_add_u32"] |a: u32, b: u32| -> (u32, bool) { shift_add(a, 1, b) }
        ["s_lshl2_add_u32"] |a: u32, b: u32| -> (u32, bool) { shift_add(a, 2, b) }
        ["s_lshl3_add_u32"] |a: u32, b: u32| -> (u32, bool) { shift_add(a, 3, b) }
        ["s_lshl4_add_u32"] |a: u32, b: u32| -> (u32, bool) { shift_add(a, 4, b) }
        ["s_min_i32"] |a: i32, b: i32| -> (i32, bool) { (a.min(b), a < b) }
        ["s_min_u32"] |a: u32, b: u32| -> (u32, bool) { (a.min(b), a < b) }
        ["s_max_i32"] |a: i32, b: i32| -> (i32, bool) { (a.max(b), a >= b) }
        ["s_max_u32"] |a: u32, b: u32| -> (u32, bool) { (a.max(b), a >= b) }
        ["s_abs_i32"] |a: i32| -> (i32, bool) { tested(a.wrapping_abs()) }
        ["s_absdiff_i32"] |a: i32, b: i32| -> (i32, bool) { tested(a.wrapping_sub(b).wrapping_abs()) }
        ["s_sext_i32_i8"] |a: i32| -> i32 { (a as i8).into() }
        ["s_sext_i32_i16"] |a: i32| -> i32 { (a as i16).into() }
        ["s_cls_i32", "s_flbit_i32"] |a: i32| -> u32 { found((a ^ a >> 31).leading_zeros(), 32) }
        ["s_cls_i32_i64", "s_flbit_i32_i64"] |a: i64| -> u32 { found((a ^ a >> 63).leading_zeros(), 64) }
        ["s_bitreplicate_b64_b32"] |a: u32| -> u64 { (0..32).map(|bit| (u64::from(a >> bit & 1) * 3) << (2 * bit)).sum() }
        ["s_pack_ll_b32_b16"] |a: u32, b: u32| -> u32 { a & 0xffff | b << 16 }
        ["s_pack_lh_b32_b16"] |a: u32, b: u32| -> u32 { a & 0xffff | b & 0xffff_0000 }
        ["s_pack_hl_b32_b16"] |a: u32, b: u32| -> u32 { a >> 16 | b << 16 }
        ["s_pack_hh_b32_b16"] |a: u32, b: u32| -> u32 { a >> 16 | b & 0xffff_0000 }
    },
];

/// The value, and whether it is non-zero.
fn tested<T: Copy + Default + PartialEq>(value: T) -> (T, bool) {
    (value, value != T::default())
}

fn shift_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << shift) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

/// `width` set bits for each group of four bits that is not all zero.
fn per_quad(mask: u64, width: u32) -> u64 {
    (0..16)
        .filter(|quad| mask >> (4 * quad) & 15 != 0)
        .map(|quad| ((1 << width) - 1) << (width * quad))
        .sum()
}

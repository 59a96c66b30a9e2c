//! Vector integer and bit operations.

use super::operation::Table;

macro_rules! ordering {
    ($T:ty, $t:literal) => {
        operations! { vectorised:
            [concat!("v_min_", $t)] |a: $T, b: $T| -> $T { a.min(b) }
            [concat!("v_max_", $t)] |a: $T, b: $T| -> $T { a.max(b) }
            [concat!("v_min3_", $t)] |a: $T, b: $T, c: $T| -> $T { a.min(b).min(c) }
            [concat!("v_max3_", $t)] |a: $T, b: $T, c: $T| -> $T { a.max(b).max(c) }
            [concat!("v_med3_", $t)] |a: $T, b: $T, c: $T| -> $T { a.min(b).max(a.max(b).min(c)) }
            [concat!("v_minmax_", $t)] |a: $T, b: $T, c: $T| -> $T { a.min(b).max(c) }
            [concat!("v_maxmin_", $t)] |a: $T, b: $T, c: $T| -> $T { a.max(b).min(c) }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    ordering!(i16, "i16"),
    ordering!(u16, "u16"),
    ordering!(i32, "i32"),
    ordering!(u32, "u32"),
    ARITHMETIC,
    BITS,
    SHORT,
    SATURATING,
    RARE,
];

const ARITHMETIC: Table = operations! { vectorised:
    ["v_add_nc_u32", "v_add_u32", "v_add_nc_i32", "v_add_i32"] |a: u32, b: u32| -> u32 { a.wrapping_add(b) }
    ["v_sub_nc_u32", "v_sub_u32", "v_sub_nc_i32", "v_sub_i32"] |a: u32, b: u32| -> u32 { a.wrapping_sub(b) }
    ["v_subrev_nc_u32", "v_subrev_u32"] |a: u32, b: u32| -> u32 { b.wrapping_sub(a) }
    ["v_add_co_u32"] |a: u32, b: u32| -> (u32, bool) { (a.wrapping_add(b), a > !b) }
    ["v_sub_co_u32"] |a: u32, b: u32| -> (u32, bool) { (a.wrapping_sub(b), a < b) }
    ["v_subrev_co_u32"] |a: u32, b: u32| -> (u32, bool) { (b.wrapping_sub(a), b < a) }
    ["v_add_co_ci_u32", "v_addc_co_u32"] |a: u32, b: u32, carry: bool| -> (u32, bool) { add_carrying(a, b, carry) }
    ["v_sub_co_ci_u32", "v_subb_co_u32"] |a: u32, b: u32, borrow: bool| -> (u32, bool) { sub_borrowing(a, b, borrow) }
    ["v_subrev_co_ci_u32", "v_subbrev_co_u32"] |a: u32, b: u32, borrow: bool| -> (u32, bool) { sub_borrowing(b, a, borrow) }
    ["v_add3_u32"] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_add(b).wrapping_add(c) }
    ["v_xad_u32"] |a: u32, b: u32, c: u32| -> u32 { (a ^ b).wrapping_add(c) }
    ["v_lshl_add_u32"] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_shl(b).wrapping_add(c) }
    ["v_add_lshl_u32"] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_add(b).wrapping_shl(c) }
    ["v_lshl_add_u64"] |a: u64, b: u32, c: u64| -> u64 { (a << (b & 7)).wrapping_add(c) }
    ["v_mul_lo_u32"] |a: u32, b: u32| -> u32 { a.wrapping_mul(b) }
    ["v_mul_hi_u32"] |a: u32, b: u32| -> u32 { ((u64::from(a) * u64::from(b)) >> 32) as u32 }
    ["v_mul_hi_i32"] |a: i32, b: i32| -> i32 { ((i64::from(a) * i64::from(b)) >> 32) as i32 }
    ["v_mul_u32_u24"] |a: u32, b: u32| -> u32 { product_u24(a, b) as u32 }
    ["v_mul_i32_i24"] |a: i32, b: i32| -> i32 { product_i24(a, b) as i32 }
    ["v_mul_hi_u32_u24"] |a: u32, b: u32| -> u32 { (product_u24(a, b) >> 32) as u32 }
    ["v_mul_hi_i32_i24"] |a: i32, b: i32| -> i32 { (product_i24(a, b) >> 32) as i32 }
    ["v_mad_u32_u24"] |a: u32, b: u32, c: u32| -> u32 { (product_u24(a, b) as u32).wrapping_add(c) }
    ["v_mad_i32_i24"] |a: i32, b: i32, c: i32| -> i32 { (product_i24(a, b) as i32).wrapping_add(c) }
    ["v_mad_u64_u32", "v_mad_co_u64_u32"] |a: u32, b: u32, c: u64| -> (u64, bool) {
        let sum = (u64::from(a) * u64::from(b)).wrapping_add(c);
        (sum, sum < c)
    }
    // The flag is bit 64 of the exact sum.
    ["v_mad_i64_i32", "v_mad_co_i64_i32"] |a: i32, b: i32, c: i64| -> (i64, bool) {
        let product = i64::from(a) * i64::from(b);
        (product.wrapping_add(c), product.saturating_add(c) < 0)
    }
};

const BITS: Table = operations! { vectorised:
    ["v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"] |a: u32| -> u32 { a }
    ["v_mov_b64"] |a: u64| -> u64 { a }
    ["v_cndmask_b32"] |a: u32, b: u32, second: bool| -> u32 { if second { b } else { a } }
    ["v_not_b32"] |a: u32| -> u32 { !a }
    ["v_and_b32"] |a: u32, b: u32| -> u32 { a & b }
    ["v_or_b32"] |a: u32, b: u32| -> u32 { a | b }
    ["v_xor_b32"] |a: u32, b: u32| -> u32 { a ^ b }
    ["v_xnor_b32"] |a: u32, b: u32| -> u32 { !(a ^ b) }
    ["v_or3_b32"] |a: u32, b: u32, c: u32| -> u32 { a | b | c }
    ["v_xor3_b32"] |a: u32, b: u32, c: u32| -> u32 { a ^ b ^ c }
    ["v_and_or_b32"] |a: u32, b: u32, c: u32| -> u32 { a & b | c }
    ["v_lshl_or_b32"] |a: u32, b: u32, c: u32| -> u32 { a.wrapping_shl(b) | c }
    ["v_bfi_b32"] |mask: u32, a: u32, b: u32| -> u32 { mask & a | !mask & b }
    ["v_bitop3_b32"] |a: u32, b: u32, c: u32, table: u32| -> u32 { truth_table(a, b, c, table) }
    ["v_lshlrev_b32"] |shift: u32, a: u32| -> u32 { a.wrapping_shl(shift) }
    ["v_lshrrev_b32"] |shift: u32, a: u32| -> u32 { a.wrapping_shr(shift) }
    ["v_ashrrev_i32"] |shift: u32, a: i32| -> i32 { a.wrapping_shr(shift) }
    ["v_lshlrev_b64"] |shift: u32, a: u64| -> u64 { a.wrapping_shl(shift) }
    ["v_lshrrev_b64"] |shift: u32, a: u64| -> u64 { a.wrapping_shr(shift) }
    ["v_ashrrev_i64"] |shift: u32, a: i64| -> i64 { a.wrapping_shr(shift) }
    ["v_alignbit_b32"] |high: u32, low: u32, shift: u16| -> u32 { (join(high, low) >> (shift & 31)) as u32 }
    ["v_alignbyte_b32"] |high: u32, low: u32, shift: u16| -> u32 { (join(high, low) >> (8 * (shift & 3))) as u32 }
    ["v_bfm_b32"] |bits: u32, offset: u32| -> u32 { low_bits(bits).wrapping_shl(offset) }
    ["v_bfe_u32"] |a: u32, offset: u32, bits: u32| -> u32 { a.wrapping_shr(offset) & low_bits(bits) }
    ["v_bfe_i32"] |a: i32, offset: u32, bits: u32| -> i32 {
        let unused = bits.wrapping_neg() & 31;
        if unused == 0 { 0 } else { a.wrapping_shr(offset) << unused >> unused }
    }
    ["v_bcnt_u32_b32"] |a: u32, b: u32| -> u32 { a.count_ones().wrapping_add(b) }
    ["v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32"] |a: u32, b: u32, lower_lanes: u32| -> u32 {
        (a & lower_lanes).count_ones().wrapping_add(b)
    }
};

const SHORT: Table = operations! { vectorised:
    ["v_mov_b16"] |a: u16| -> u16 { a }
    ["v_cndmask_b16"] |a: u16, b: u16, second: bool| -> u16 { if second { b } else { a } }
    ["v_not_b16"] |a: u16| -> u16 { !a }
    ["v_and_b16"] |a: u16, b: u16| -> u16 { a & b }
    ["v_or_b16"] |a: u16, b: u16| -> u16 { a | b }
    ["v_xor_b16"] |a: u16, b: u16| -> u16 { a ^ b }
    ["v_add_nc_u16", "v_add_u16", "v_add_nc_i16", "v_add_i16"] |a: u16, b: u16| -> u16 { a.wrapping_add(b) }
    ["v_sub_nc_u16", "v_sub_u16", "v_sub_nc_i16", "v_sub_i16"] |a: u16, b: u16| -> u16 { a.wrapping_sub(b) }
    ["v_subrev_u16"] |a: u16, b: u16| -> u16 { b.wrapping_sub(a) }
    ["v_mul_lo_u16"] |a: u16, b: u16| -> u16 { a.wrapping_mul(b) }
    ["v_mad_u16", "v_mad_i16"] |a: u16, b: u16, c: u16| -> u16 { a.wrapping_mul(b).wrapping_add(c) }
    ["v_mad_u32_u16"] |a: u16, b: u16, c: u32| -> u32 { (u32::from(a) * u32::from(b)).wrapping_add(c) }
    ["v_mad_i32_i16"] |a: i16, b: i16, c: i32| -> i32 { (i32::from(a) * i32::from(b)).wrapping_add(c) }
    ["v_lshlrev_b16"] |shift: u16, a: u16| -> u16 { a << (shift & 15) }
    ["v_lshrrev_b16"] |shift: u16, a: u16| -> u16 { a >> (shift & 15) }
    ["v_ashrrev_i16"] |shift: u16, a: i16| -> i16 { a >> (shift & 15) }
};

const SATURATING: Table = operations! { by_lane:
    ["v_add_nc_u32 clamp", "v_add_u32 clamp"] |a: u32, b: u32| -> u32 { a.saturating_add(b) }
    ["v_sub_nc_u32 clamp", "v_sub_u32 clamp"] |a: u32, b: u32| -> u32 { a.saturating_sub(b) }
    ["v_subrev_nc_u32 clamp", "v_subrev_u32 clamp"] |a: u32, b: u32| -> u32 { b.saturating_sub(a) }
    ["v_add_nc_i32 clamp", "v_add_i32 clamp"] |a: i32, b: i32| -> i32 { a.saturating_add(b) }
    ["v_sub_nc_i32 clamp", "v_sub_i32 clamp"] |a: i32, b: i32| -> i32 { a.saturating_sub(b) }
    ["v_add_co_u32 clamp"] |a: u32, b: u32| -> (u32, bool) { (a.saturating_add(b), a > !b) }
    ["v_sub_co_u32 clamp"] |a: u32, b: u32| -> (u32, bool) { (a.saturating_sub(b), a < b) }
    ["v_subrev_co_u32 clamp"] |a: u32, b: u32| -> (u32, bool) { (b.saturating_sub(a), b < a) }
    ["v_add_co_ci_u32 clamp", "v_addc_co_u32 clamp"] |a: u32, b: u32, carry: bool| -> (u32, bool) { saturated(add_carrying(a, b, carry), u32::MAX) }
    ["v_sub_co_ci_u32 clamp", "v_subb_co_u32 clamp"] |a: u32, b: u32, borrow: bool| -> (u32, bool) { saturated(sub_borrowing(a, b, borrow), 0) }
    ["v_subrev_co_ci_u32 clamp", "v_subbrev_co_u32 clamp"] |a: u32, b: u32, borrow: bool| -> (u32, bool) { saturated(sub_borrowing(b, a, borrow), 0) }
    ["v_add_nc_u16 clamp", "v_add_u16 clamp"] |a: u16, b: u16| -> u16 { a.saturating_add(b) }
    ["v_sub_nc_u16 clamp", "v_sub_u16 clamp"] |a: u16, b: u16| -> u16 { a.saturating_sub(b) }
    ["v_subrev_u16 clamp"] |a: u16, b: u16| -> u16 { b.saturating_sub(a) }
    ["v_add_nc_i16 clamp", "v_add_i16 clamp"] |a: i16, b: i16| -> i16 { a.saturating_add(b) }
    ["v_sub_nc_i16 clamp", "v_sub_i16 clamp"] |a: i16, b: i16| -> i16 { a.saturating_sub(b) }
    ["v_mad_u16 clamp"] |a: u16, b: u16, c: u16| -> u16 { a.saturating_mul(b).saturating_add(c) }
    ["v_mad_i16 clamp"] |a: i16, b: i16, c: i16| -> i16 {
        (i32::from(a) * i32::from(b) + i32::from(c)).clamp(-0x8000, 0x7fff) as i16
    }
    ["v_mul_u32_u24 clamp"] |a: u32, b: u32| -> u32 { saturate_u32(product_u24(a, b)) }
    ["v_mul_i32_i24 clamp"] |a: i32, b: i32| -> i32 { saturate_i32(product_i24(a, b)) }
    ["v_mad_u32_u24 clamp"] |a: u32, b: u32, c: u32| -> u32 { saturate_u32(product_u24(a, b) + i64::from(c)) }
    ["v_mad_i32_i24 clamp"] |a: i32, b: i32, c: i32| -> i32 { saturate_i32(product_i24(a, b) + i64::from(c)) }
};

const RARE: Table = operations! { by_lane:
    ["v_bfrev_b32"] |a: u32| -> u32 { a.reverse_bits() }
    ["v_clz_i32_u32", "v_ffbh_u32"] |a: u32| -> u32 { found(a.leading_zeros(), 32) }
    ["v_ctz_i32_b32", "v_ffbl_b32"] |a: u32| -> u32 { found(a.trailing_zeros(), 32) }
    ["v_cls_i32", "v_ffbh_i32"] |a: i32| -> u32 { found((a ^ a >> 31).leading_zeros(), 32) }
    ["v_bitop3_b16"] |a: u16, b: u16, c: u16, table: u32| -> u16 { truth_table(a.into(), b.into(), c.into(), table) as u16 }
    ["v_prng_b32"] |a: u32| -> u32 { (a << 1) ^ ((a >> 31) * 197) }
    ["v_perm_b32"] |high: u32, low: u32, selectors: u32| -> u32 {
        let bytes = join(high, low).to_le_bytes();
        u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match usize::from(selector) {
            byte @ 0..8 => bytes[byte],
            sign @ 8..12 => (bytes[2 * (sign - 8) + 1] as i8 >> 7) as u8,
            12 => 0,
            _ => 0xff,
        }))
    }
    ["v_lerp_u8"] |a: u32, b: u32, round: u32| -> u32 {
        let [a, b, round] = [a, b, round].map(|word| word.to_le_bytes().map(u16::from));
        u32::from_le_bytes(std::array::from_fn(|i| ((a[i] + b[i] + (round[i] & 1)) >> 1) as u8))
    }
    ["v_sad_u8"] |a: u32, b: u32, c: u32| -> u32 { byte_distance(a, b, false).wrapping_add(c) }
    ["v_sad_hi_u8"] |a: u32, b: u32, c: u32| -> u32 { (byte_distance(a, b, false) << 16).wrapping_add(c) }
    ["v_msad_u8"] |a: u32, b: u32, c: u32| -> u32 { byte_distance(a, b, true).wrapping_add(c) }
    ["v_sad_u16"] |a: [u16; 2], b: [u16; 2], c: u32| -> u32 {
        (u32::from(a[0].abs_diff(b[0])) + u32::from(a[1].abs_diff(b[1]))).wrapping_add(c)
    }
    ["v_sad_u32"] |a: u32, b: u32, c: u32| -> u32 { a.abs_diff(b).wrapping_add(c) }
    ["v_qsad_pk_u16_u8"] |a: u64, b: u32, c: u64| -> u64 { sliding_distances(a, b, c, false) }
    ["v_mqsad_pk_u16_u8"] |a: u64, b: u32, c: u64| -> u64 { sliding_distances(a, b, c, true) }
};

/// Written with comparisons, which vectorise where `overflowing_add` does not.
#[inline(always)]
pub(super) fn add_carrying(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let partial = a.wrapping_add(b);
    (
        partial.wrapping_add(carry.into()),
        (a > !b) | (carry & (partial == u32::MAX)),
    )
}

#[inline(always)]
pub(super) fn sub_borrowing(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (
        a.wrapping_sub(b).wrapping_sub(borrow.into()),
        (a < b) | (borrow & (a == b)),
    )
}

fn saturated((value, overflowed): (u32, bool), limit: u32) -> (u32, bool) {
    (if overflowed { limit } else { value }, overflowed)
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn low_bits(count: u32) -> u32 {
    1u32.wrapping_shl(count) - 1
}

#[inline(always)]
fn product_u24(a: u32, b: u32) -> i64 {
    i64::from(a & 0xff_ffff) * i64::from(b & 0xff_ffff)
}

#[inline(always)]
fn product_i24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

pub(super) fn saturate_u32(value: i64) -> u32 {
    value.clamp(0, u32::MAX.into()) as u32
}

pub(super) fn saturate_i32(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// A bit's position, or -1 if the search ran through all `bits`.
pub(super) fn found(position: u32, bits: u32) -> u32 {
    if position == bits { u32::MAX } else { position }
}

#[inline(always)]
fn truth_table(a: u32, b: u32, c: u32, table: u32) -> u32 {
    (0..8).fold(0, |result, row: u32| {
        let literal = |word: u32, bit: u32| if row & bit == 0 { !word } else { word };
        result | (table >> row & 1).wrapping_neg() & literal(a, 4) & literal(b, 2) & literal(c, 1)
    })
}

/// The sum of absolute differences. If `masked`, zero bytes of the reference do not count.
fn byte_distance(a: u32, reference: u32, masked: bool) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    pairs
        .filter(|&(_, b)| !masked || b != 0)
        .map(|(a, b)| u32::from(a.abs_diff(b)))
        .sum()
}

fn sliding_distances(a: u64, reference: u32, sums: u64, masked: bool) -> u64 {
    (0..4).fold(0, |result, i| {
        let distance = byte_distance((a >> (8 * i)) as u32, reference, masked) as u16;
        result | u64::from(distance.wrapping_add((sums >> (16 * i)) as u16)) << (16 * i)
    })
}

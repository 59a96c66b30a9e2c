//! Operands, modifiers, modes and lane layouts.

use super::Trial;
use crate::engine::row::POISON;

/// Each listing must leave its value in `v1` of every lane.
fn check(processor: &'static str, cases: &[(&str, u32)]) {
    for (listing, expected) in cases {
        let lanes = Trial::on(processor).v1(listing);
        assert!(
            lanes.iter().all(|lane| lane == expected),
            "{listing} gave {:#x}",
            lanes[0]
        );
    }
}

fn check_lanes(processor: &'static str, listing: &str, expected: impl Fn(u32) -> u32) {
    let trial = Trial::on(processor);
    assert_eq!(
        trial.v1(listing),
        (0..trial.threads).map(expected).collect::<Vec<_>>(),
        "{listing}"
    );
}

#[test]
fn constants_take_the_operands_type() {
    check(
        "gfx1100",
        &[
            ("v_add_f32 v1, neg(1.0), |-4.0|", 3f32.to_bits()),
            (
                "v_add_f64 v[2:3], 0x40100000, -0.5; v_mov_b32 v1, v3",
                0x400c_0000,
            ),
            ("s_mov_b64 s[6:7], 0xfffff000; v_mov_b32 v1, s7", 0),
            ("s_mov_b64 s[6:7], -16; v_mov_b32 v1, s7", u32::MAX),
            (
                "s_ashr_i64 s[6:7], 0xfffff000, 1; v_mov_b32 v1, s7",
                u32::MAX,
            ),
            (
                "s_movk_i32 s6, 0xfffc; s_cmpk_gt_u32 s6, 0xfffd; s_cselect_b32 s6, s6, 0; v_mov_b32 v1, s6",
                -4i32 as u32,
            ),
            (
                "v_pk_add_f16 v1, 1.0, 2.0 op_sel_hi:[0,1] neg_lo:[1,0]",
                0x3c00_3c00,
            ),
            (
                "v_fma_mix_f32 v1, 2.0, 2.0, 1.0 op_sel_hi:[1,0,1]",
                5f32.to_bits(),
            ),
        ],
    );
}

#[test]
fn a_funnel_shift_takes_its_count_from_either_half() {
    check(
        "gfx1100",
        &[(
            "v_mov_b32 v2, 0x10002; v_alignbyte_b32 v1, 7, 0, v2.h op_sel:[0,0,1,0]",
            0x0700_0000,
        )],
    );
}

#[test]
fn eight_bit_floats_overflow_and_lose_their_zero_by_family() {
    let zero_and_huge = "v_mov_b32 v1, 0; v_cvt_pk_fp8_f32 v1, 0x80000000, 0x447a0000";
    check("gfx942", &[(zero_and_huge, 0x8000)]);
    check(
        "gfx1201",
        &[
            (zero_and_huge, 0x7f80),
            (&zero_and_huge.replace("fp8", "bf8"), 0x6480),
        ],
    );
}

#[test]
fn sixteen_bit_results_keep_or_clear_the_other_half_by_family() {
    check(
        "gfx1100",
        &[
            (
                "v_mov_b32 v1, 0x50003; v_add_nc_u16 v1.l, v1.h, v1.l op_sel:[1,0,0]",
                0x5_0008,
            ),
            ("v_mov_b32 v1, 0x50003; v_swap_b16 v1.l, v1.h", 0x3_0005),
            (
                "v_mov_b32 v1, 0x40003c00; v_fmac_f16_e32 v1.h, v1.l, v1.l",
                0x4200_3c00,
            ),
        ],
    );
    check(
        "gfx1201",
        &[(
            "v_mov_b32 v1, 0x50003; v_mad_u16 v1, v1, v1, 1 op_sel:[1,0,0,1]",
            0x10_0003,
        )],
    );
    check(
        "gfx942",
        &[
            ("v_mov_b32 v1, 0x50003; v_add_u16_e32 v1, 1, v1", 4),
            ("v_mov_b32 v1, 0x50003; v_mad_u16 v1, v1, 2, 1", 0x5_0007),
            ("v_mov_b32 v1, 0x50003; v_mad_legacy_u16 v1, v1, 2, 1", 7),
            (
                "v_mov_b32 v1, 0x1122fe44; v_add_u32_sdwa v1, sext(v1), 1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:DWORD",
                0x11ff_fe44,
            ),
            (
                "v_mov_b32 v1, 0x80; v_mov_b32_sdwa v1, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD",
                0xffff_8000,
            ),
        ],
    );
}

#[test]
fn both_halves_of_a_pair_read_before_either_writes() {
    let start = "v_mov_b32 v1, 1; v_mov_b32 v2, 2";
    let difference = "v_lshl_or_b32 v1, v1, 4, v2";
    check(
        "gfx1100",
        &[
            (
                &format!("{start}; v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1; {difference}"),
                0x21,
            ),
            (
                &format!("{start}; v_dual_mov_b32 v1, 7 :: v_dual_mov_b32 v2, v1; {difference}"),
                0x71,
            ),
        ],
    );
}

#[test]
fn float_modes_and_output_modifiers_apply() {
    let third = "v_mov_b32 v1, 0x3eaaaaab; v_add_f32 v1, 1.0, v1";
    check(
        "gfx1100",
        &[
            ("v_mul_f32 v1, 0.5, 0x800000", 0x40_0000),
            ("s_denorm_mode 12; v_mul_f32 v1, 0.5, 0x800000", 0),
            ("s_denorm_mode 14; v_mul_f32 v1, 2.0, 0x400000", 0),
            ("s_denorm_mode 13; v_mul_f32 v1, 2.0, 0x400000", 0x80_0000),
            ("s_denorm_mode 0; v_mov_b32 v1, 0x400000", 0x40_0000),
            (third, 0x3faa_aaab),
            (&format!("s_round_mode 0x3; {third}"), 0x3faa_aaaa),
            (
                "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; v_cvt_f32_u32 v1, 0x1000001",
                0x4b80_0001,
            ),
            (
                "s_round_mode 0x6; s_getreg_b32 s6, hwreg(HW_REG_MODE, 0, 8); v_mov_b32 v1, s6",
                0xf6,
            ),
            ("v_add_f32_e64 v1, 1.0, 2.0 clamp", 1f32.to_bits()),
            ("v_add_f32_e64 v1, 0x7fc00000, 2.0 clamp", 0),
            ("v_min_f32 v1, 0, 0x80000000", 0x8000_0000),
            ("v_max_f32 v1, 0x7f800001, 1.0", 0x7fc0_0001),
            ("v_fract_f32 v1, 0xa0000000", 0x3f7f_ffff),
            ("v_cos_f32 v1, 0.5", (-1f32).to_bits()),
            ("v_sub_nc_u32_e64 v1, 1, 2 clamp", 0),
        ],
    );
    check(
        "gfx1201",
        &[
            ("v_max_num_f32 v1, 0x7f800001, 1.0", 1f32.to_bits()),
            (
                "s_mov_b32 s6, 1.0; s_mov_b32 exec_lo, 0; s_fmac_f32 s6, 2.0, 4.0; s_mov_b32 exec_lo, -1; v_mov_b32 v1, s6",
                9f32.to_bits(),
            ),
        ],
    );
}

#[test]
fn an_output_modifier_needs_denormals_flushed_and_ieee_mode_off() {
    let (flush, no_ieee) = (
        "s_denorm_mode 0",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0",
    );
    for (modes, expected) in [
        ("s_nop 0", 3f32),
        (flush, 3.0),
        (no_ieee, 3.0),
        (&format!("{flush}; {no_ieee}"), 6.0),
    ] {
        let listing = format!("{modes}; v_add_f32_e64 v1, 1.0, 2.0 mul:2");
        check("gfx1100", &[(&listing, expected.to_bits())]);
    }
}

#[test]
fn a_division_is_flagged_as_cards_are_reported_to() {
    // A divisor and a dividend, as `f32` and as the two words of an `f64`.
    let [zero, subnormal, least, one, four] = [
        [0, 0, 0],
        [1, 1, 0],
        [0x80_0000, 0, 0x10_0000],
        [0x3f80_0000, 0, 0x3ff0_0000],
        [0x4080_0000, 0, 0x4010_0000],
    ];
    for (divisor, dividend, flag) in [
        (zero, one, 1),
        (subnormal, one, 1),
        (one, zero, 1),
        (one, least, 1),
        (four, one, 0),
    ] {
        let moves = (10..).zip([divisor, dividend].concat());
        let moves = String::from_iter(
            moves.map(|(v, it): (u32, u32)| format!("v_mov_b32 v{v}, {it:#x}; ")),
        );
        for scale in [
            "v_div_scale_f32 v2, vcc_lo, v13, v10, v13",
            "v_div_scale_f64 v[2:3], vcc_lo, v[14:15], v[11:12], v[14:15]",
        ] {
            let listing = format!("{moves}{scale}; v_cndmask_b32_e64 v1, 0, 1, vcc_lo");
            check("gfx1100", &[(&listing, flag)]);
        }
    }
}

#[test]
fn a_clamped_sum_with_a_carry_saturates() {
    for (instruction, a, b, expected) in [
        ("add", -2, 1, u32::MAX),
        ("add", 2, 1, 4),
        ("sub", 1, 1, 0),
        ("sub", 5, 1, 3),
        ("subrev", 1, 1, 0),
        ("subrev", 1, 5, 3),
    ] {
        let listing =
            format!("s_mov_b32 s6, -1; v_{instruction}_co_ci_u32_e64 v1, s7, {a}, {b}, s6 clamp");
        check("gfx1100", &[(&listing, expected)]);
    }
}

#[test]
fn what_nothing_wrote_is_poison() {
    let shared = "v_mov_b32 v2, 0; ds_load_b32 v1, v2";
    check(
        "gfx1100",
        &[
            ("s_nop 0", POISON),
            ("v_mov_b32 v1, s20", POISON),
            (shared, POISON),
            ("scratch_load_b32 v1, off, off", POISON),
        ],
    );
}

#[test]
fn inactive_lanes_neither_write_nor_raise_flags() {
    let listing = "v_mov_b32 v1, 7; v_cmpx_gt_u32 vcc, 40, v0; v_add_co_u32 v1, vcc, -1, v0; s_mov_b64 exec, -1; v_addc_co_u32 v1, vcc, 0, v1, vcc";
    check_lanes("gfx942", listing, |lane| {
        [u32::MAX, lane, 7][usize::from(lane > 0) + usize::from(lane >= 40)]
    });
}

#[test]
fn dpp_moves_the_second_source_of_a_reversed_operation() {
    let listing = |opcode: &str| {
        format!(
            "v_mov_b32 v2, 1; {opcode}_dpp v1, v2, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf"
        )
    };
    for (processor, opcode) in [("gfx942", "v_subrev_u32"), ("gfx1100", "v_subrev_nc_u32")] {
        check_lanes(processor, &listing(opcode), |lane| {
            (lane ^ 1).wrapping_sub(1)
        });
    }
    check_lanes("gfx942", &listing("v_lshlrev_b32"), |lane| (lane ^ 1) << 1);
    check_lanes("gfx1100", &listing("v_lshlrev_b32"), |lane| lane << 1);
}

#[test]
fn dpp_handles_lanes_without_a_source() {
    let dpp = |control: &str| format!("v_mov_b32 v1, 0x63; v_mov_b32_dpp v1, v0 {control}");
    check_lanes(
        "gfx1100",
        &dpp("row_shr:2 row_mask:0x1 bank_mask:0xf"),
        |lane| {
            if (2..16).contains(&lane) {
                lane - 2
            } else {
                99
            }
        },
    );
    check_lanes(
        "gfx1100",
        &dpp("row_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"),
        |lane| if lane % 16 == 15 { 0 } else { lane + 1 },
    );
    check_lanes("gfx1100", &dpp("dpp8:[7,6,5,4,3,2,1,0]"), |lane| lane ^ 7);
    check_lanes(
        "gfx942",
        &dpp("row_bcast:15 row_mask:0xa bank_mask:0xf"),
        |lane| {
            if lane & 16 == 0 {
                99
            } else {
                lane / 16 * 16 - 1
            }
        },
    );
    for (fetch, expected) in [("", 99), (" fi:1", 1)] {
        let listing = format!(
            "v_mov_b32 v1, 0x63; s_mov_b32 exec_lo, 1; v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,2]{fetch}; s_mov_b32 exec_lo, -1"
        );
        check_lanes(
            "gfx1100",
            &listing,
            |lane| if lane == 0 { expected } else { 99 },
        );
    }
}

#[test]
fn registers_can_be_indexed() {
    check(
        "gfx1100",
        &[(
            "v_mov_b32 v12, 5; s_mov_b32 m0, 2; v_movrels_b32 v1, v10",
            5,
        )],
    );
    check(
        "gfx942",
        &[(
            "v_mov_b32 v12, 5; s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v1, v10; s_set_gpr_idx_off",
            5,
        )],
    );
    assert!(
        Trial::on("gfx1100")
            .finding("s_mov_b32 m0, 60; v_movreld_b32 v10, v0")
            .contains("indexed register")
    );
}

#[test]
fn lds_compare_and_swap_orders_its_operands_by_family() {
    let swap = |name: &str| {
        format!(
            "v_lshlrev_b32 v2, 2, v0; v_mov_b32 v3, 3; v_mov_b32 v4, 4; ds_store_b32 v2, v3; {name} v2, v3, v4; ds_load_b32 v1, v2"
        )
    };
    check("gfx942", &[(&swap("ds_cmpst_b32"), 4)]);
    check("gfx1100", &[(&swap("ds_cmpstore_b32"), 3)]);
}

/// Only `k = 0` is non-zero, with `A[i][0] = i` and `B[0][j] = j + 1`, so `D[i][j] = i (j + 1)`.
#[test]
fn matrix_results_land_in_the_documented_lanes() {
    let zeroed: String = (8..24)
        .map(|register| format!("v_mov_b32 v{register}, 0; "))
        .collect();
    let product = |size: u32, holders: u32, format: &str, instruction: &str| {
        format!(
            "{zeroed} v_and_b32 v2, {}, v0; v_add_nc_u32 v3, 1, v2; v_cmp_gt_u32 vcc, {holders}, v0; \
             v_cndmask_b32 v2, 0, v2, vcc; v_cvt_{format} v8, v2; v_cvt_{format} v16, v3; {instruction}; v_cvt_u32_f32 v1, v1",
            size - 1
        )
    };
    let wmma = "v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], 0; v_mov_b32 v1, v27";
    check_lanes("gfx1100", &product(16, 32, "f16_u16", wmma), |lane| {
        (6 + lane / 16) * (lane % 16 + 1)
    });
    let wmma = "v_wmma_f32_16x16x16_f16 v[24:31], v[8:11], v[16:19], 0; v_mov_b32 v1, v27";
    check_lanes("gfx1201", &product(16, 16, "f16_u16", wmma), |lane| {
        (3 + lane / 16 * 8) * (lane % 16 + 1)
    });
    let mfma = "v_mfma_f32_32x32x8f16 a[0:15], v[8:9], v[16:17], 0; v_accvgpr_read_b32 v1, a6";
    check_lanes("gfx90a", &product(32, 32, "f16_u16", mfma), |lane| {
        (10 + lane / 32 * 4) * (lane % 32 + 1)
    });
    let mfma = "v_mfma_f32_4x4x1_16b_f32 v[24:27], v8, v16, 0; v_mov_b32 v1, v27";
    check_lanes("gfx942", &product(4, 64, "f32_u32", mfma), |lane| {
        3 * (lane % 4 + 1)
    });
}

#[test]
fn what_is_not_implemented_is_named() {
    for (listing, named) in [
        ("image_load v0, v1, s[0:7]", "the instruction `image_load`"),
        ("ds_store_b32 v0, v0 gds", "the modifier `gds`"),
        ("v_and_b32_e64 v1, v0, v0 clamp", "the modifier `clamp`"),
        (
            "v_mov_b32 v1, src_lds_direct",
            "the operand `src_lds_direct`",
        ),
    ] {
        let finding = Trial::on("gfx1100").finding(listing);
        assert!(finding.contains(named), "{finding}");
    }
}

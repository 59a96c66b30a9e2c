//! Findings, barriers, progress and counters.

use super::Trial;

fn assert_finds(trial: &Trial, listing: &str, expected: &[&str]) {
    let finding = trial.finding(listing);
    assert!(
        expected.iter().all(|part| finding.contains(part)),
        "{finding}"
    );
}

#[test]
fn a_stray_access_names_its_thread_and_offset() {
    let trial = Trial {
        blocks: 20,
        threads: 64,
        ..Trial::on("gfx1100")
    };
    let store = "v_lshl_add_u32 v1, s2, 6, v0; v_lshlrev_b32 v1, 2, v1; global_store_b32 v1, v0, s[4:5] offset:8";
    assert_finds(
        &trial,
        store,
        &[
            "write of 4 bytes",
            "offset 4096 of allocation",
            "block (15, 0, 0), thread (62, 0, 0)",
            "at 0xc",
        ],
    );
    assert!(
        Trial {
            blocks: 15,
            ..trial
        }
        .run(store)
        .is_ok()
    );

    let trial = Trial::on("gfx942");
    assert_finds(
        &trial,
        "v_lshlrev_b32 v1, 2, v0; ds_write_b32 v1, v0 offset:4",
        &["offset 256 of 256 bytes of shared", "thread (63,"],
    );
    assert_finds(
        &trial,
        "scratch_load_dword v1, v0, off",
        &["offset 13 of 16 bytes of private memory"],
    );
    assert_finds(
        &trial,
        "v_mov_b64 v[2:3], 0; flat_load_dword v1, v[2:3]",
        &["null"],
    );
    assert_finds(
        &trial,
        "v_mov_b64 v[2:3], src_shared_base; flat_load_dword v1, v[2:3] offset:256",
        &["shared memory"],
    );
    assert_finds(
        &trial,
        "global_atomic_add v0, v0, s[4:5]",
        &["misaligned", "thread (1,"],
    );
    assert_finds(&trial, "global_store_dword v0, v0, s[0:1]", &["write"]);
}

#[test]
fn what_compilers_rely_on_is_no_finding() {
    let trial = Trial::on("gfx1100");
    for listing in [
        "s_load_b512 s[16:31], s[0:1], 0x4",
        "global_load_b128 v[4:7], v0, s[4:5] offset:1",
        "v_mov_b32 v1, -4; ds_load_b32 v1, v1 offset:8",
        "s_mov_b32 exec_lo, 1; v_mul_lo_u32 v1, v0, 0x10000; global_store_b32 v1, v0, s[4:5]",
    ] {
        trial.run(listing).unwrap();
    }
    assert_finds(
        &trial,
        "s_load_b64 s[8:9], s[4:5], 0xffc",
        &["out of bounds"],
    );
}

#[test]
fn a_kernel_that_cannot_end_well_is_a_finding() {
    let trial = Trial::on("gfx1201");
    assert_finds(&trial, "s_branch 65535", &["endless"]);
    assert_finds(&trial, "s_trap 2", &["trapped"]);
    assert_finds(&trial, "s_setpc_b64 s[4:5]", &["not an instruction"]);
    assert_finds(&trial, "s_branch 100", &["not an instruction"]);
    assert_finds(&trial, "s_barrier_wait 0xffff", &["never complete"]);
}

#[test]
fn a_barrier_holds_waves_but_not_for_one_that_ended() {
    for (processor, barrier) in [
        ("gfx1100", "s_barrier"),
        ("gfx1201", "s_barrier_signal -1; s_barrier_wait 0xffff"),
    ] {
        for seed in [None, Some(1), Some(2)] {
            let mut trial = Trial {
                threads: 96,
                ..Trial::on(processor)
            };
            trial.options.seed = seed;
            let lanes = trial.v1(&format!(
                "v_cmp_gt_u32 vcc_lo, 64, v0; s_cbranch_vccnz 1; s_endpgm; v_lshlrev_b32 v2, 2, v0; ds_store_b32 v2, v0; \
                 {barrier}; v_sub_nc_u32 v2, 0xfc, v2; ds_load_b32 v1, v2"
            ));
            assert_eq!(lanes[..64], (0..64).rev().collect::<Vec<_>>());
        }
    }
}

#[test]
fn waves_and_workgroups_that_wait_for_later_ones_make_progress() {
    let trial = Trial {
        blocks: 40,
        threads: 64,
        ..Trial::on("gfx1100")
    };
    let meet = "v_mov_b32 v2, 0; v_mov_b32 v3, 1; global_atomic_add_u32 v2, v3, s[4:5]; \
                global_load_b32 v1, v2, s[4:5] glc; v_cmp_gt_u32 vcc_lo, 0xa00, v1; s_cbranch_vccnz 65533";
    assert_eq!(trial.run(meet).unwrap().0[0], 40 * 64);
}

#[test]
fn a_seed_changes_the_order_and_repeats_it() {
    let tickets = |seed| {
        let mut trial = Trial {
            threads: 512,
            ..Trial::on("gfx1100")
        };
        trial.options.seed = Some(seed);
        trial.v1("v_mov_b32 v2, 0; v_mov_b32 v3, 1; global_atomic_add_u32 v1, v2, v3, s[4:5] offset:4092 glc")
    };
    assert_eq!(tickets(1), tickets(1));
    assert_ne!(tickets(1), tickets(2));
}

#[test]
fn counters_count() {
    let mut trial = Trial {
        blocks: 3,
        threads: 24,
        ..Trial::on("gfx1100")
    };
    let listing =
        "v_lshlrev_b32 v1, 3, v0; s_nop 0; ds_store_b32 v1, v0; global_store_b32 v1, v0, s[4:5]";
    assert_eq!(trial.run(listing).unwrap().1, Default::default());
    trial.options.counters = true;
    let (_, counts) = trial.run(listing).unwrap();
    assert_eq!(
        [
            counts.waves,
            counts.vector_alu,
            counts.scalar_memory,
            counts.shared_memory,
            counts.other
        ],
        [3, 3, 3, 3, 6]
    );
    assert_eq!(
        counts.instructions,
        3 * 3 + 6 + counts.vector_memory + counts.branch
    );
    assert_eq!(
        [counts.active_lanes, counts.available_lanes],
        [3 * 24, 3 * 32]
    );
    assert_eq!(
        [counts.global_bytes_read, counts.global_bytes_written],
        [3 * 8, 3 * 96]
    );
    // One line of arguments and two of the buffer; words 0 and 32 share a bank.
    assert_eq!([counts.cache_lines, counts.bank_conflicts], [3 * 3, 3]);
}

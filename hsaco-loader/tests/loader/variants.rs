use hsaco_loader::signature::{Signatures, Variant};

use crate::assert_refused;

/// `k(x: &[u32], n: u32)`, whose variant needs `x.len() >= n * n`, divides by `n`, and halves the grid.
const DATA: &str = r#"{"version":1,"sites":[],"kernels":[{"name":"k","fingerprint":1,"block":[],"prints":false,
    "parameters":[{"name":"x","kind":"slice","size":4,"align":4},{"name":"n","kind":"value","size":4,"align":4}],
    "variant":{"block":[256],"sites":[],"arguments":[3,4],"blocks":7,
        "steps":[{"unsigned":[16,8]},{"unsigned":[24,4]},{"sum":[[1,[0]],[-1,[1,1]]]},{"multiplier":1},{"shift":1},
                 {"blocks":0},{"sum":[[2,[]]]},{"quotient":[5,6]}],
        "preconditions":[{"step":2,"purpose":"the check"}]}}]}"#;

fn variant() -> Variant {
    let signatures = Signatures::from_json(DATA).unwrap();
    signatures.kernel("k").unwrap().variant.clone().unwrap()
}

fn arguments(len: u64, n: u32) -> Vec<u8> {
    [&[0; 16][..], &len.to_le_bytes(), &n.to_le_bytes()].concat()
}

#[test]
fn a_launch_must_meet_the_preconditions() {
    let variant = variant();
    let unmet = |len, n, blocks, threads| variant.launch(&arguments(len, n), blocks, threads).err();
    let (blocks, threads) = ([8, 1, 1], [256, 1, 1]);
    assert_eq!(unmet(49, 7, blocks, threads), None);
    assert_eq!(unmet(48, 7, blocks, threads), Some("the check"));
    // The square is 0 in 32 bits.
    assert_eq!(unmet(9, 1 << 16, blocks, threads), Some("the check"));
    assert_eq!(unmet(49, 7, blocks, [128, 1, 1]), Some("the default block"));
    assert_eq!(unmet(49, 7, [8, 2, 1], threads), Some("the default block"));
}

#[test]
fn a_launch_gets_its_grid_and_its_further_arguments() {
    let launch = variant()
        .launch(&arguments(49, 7), [8, 1, 1], [256, 1, 1])
        .unwrap();
    assert_eq!(launch.blocks, [4, 1, 1]);
    assert_eq!(launch.arguments[..], [0x2492_4925, 3]);
}

#[test]
fn refuses_what_names_nothing() {
    let edited = |from, to| Signatures::from_json(&DATA.replace(from, to));
    for (from, to) in [
        ("[24,4]", "[28,4]"),
        ("[5,6]", "[5,7]"),
        (r#"{"blocks":0}"#, r#"{"blocks":3}"#),
        (r#""step":2"#, r#""step":8"#),
    ] {
        assert_refused(edited(from, to), "does not exist");
    }
    assert_refused(edited(r#""block":[]"#, r#""block":[64]"#), "another block");
}

use hsaco_loader::CodeObject;
use hsaco_loader::signature::{
    ArgumentRole, PTX_PREFIX, Parameter, ParameterKind, Signatures, Site, SiteKind, ValueType,
};

use crate::{V4, V5, assert_refused};

const VERSION_1: &str = include_str!("../fixtures/signatures-v1.json");

fn frozen() -> Signatures {
    Signatures::from_json(VERSION_1).unwrap()
}

#[test]
fn version_1_is_read_whole() {
    let as_today = VERSION_1
        .trim_end()
        .replacen(r#""version":1"#, r#""version":2"#, 1);
    assert_eq!(frozen().to_json(), as_today);
    assert_eq!(frozen().kernel("scale").unwrap().fingerprint, u64::MAX - 58);
    assert_eq!(
        frozen().site(5678).unwrap().render(&[10, 12, 0]),
        "index out of bounds: the len is 10 but the index is 12"
    );
}

#[test]
fn is_found_in_code_objects_and_ptx() {
    assert_eq!(
        CodeObject::parse(V5).unwrap().signatures(),
        Ok(Some(frozen()))
    );
    assert_eq!(CodeObject::parse(V4).unwrap().signatures(), Ok(None));
    let ptx = format!(".version 7.0\n{PTX_PREFIX}{}\0", VERSION_1.trim_end());
    assert_eq!(Signatures::from_ptx(&ptx), Ok(Some(frozen())));
    assert_eq!(Signatures::from_ptx(".version 7.0\n"), Ok(None));
}

#[test]
fn ignores_unknown_fields_and_refuses_bad_ones() {
    let edited = |from, to| Signatures::from_json(&VERSION_1.replace(from, to));
    assert_eq!(
        edited(r#""prints""#, r#""new":[{}],"prints""#),
        Ok(frozen())
    );
    assert_refused(
        Signatures::from_json(r#"{"version":3,"kernels":7}"#),
        "newer Redwave",
    );
    assert_refused(edited("every_kind", "scale"), "listed twice");
    assert_refused(edited("[16,8]", "[16,0]"), "block size");
    assert_refused(edited(r#""align":32"#, r#""align":0"#), "impossible");
    assert_refused(edited(r#""size":8"#, r#""size":0"#), "zero-sized");
    assert_refused(
        edited(r#""size":64"#, r#""size":4294967264"#),
        "the limit is 4096",
    );
    assert_refused(edited("5678", "0"), "id 0");
    assert_refused(Signatures::from_json(&"[".repeat(100_000)), "invalid");
}

#[test]
fn lays_out_every_kind_of_parameter() {
    use ArgumentRole::*;
    let signature = frozen().kernels.remove(1);
    let slots: Vec<_> = signature
        .arguments()
        .iter()
        .map(|a| (a.parameter, a.role, a.offset, a.size))
        .collect();
    #[rustfmt::skip]
    assert_eq!(slots, [
        (None, Control, 0, 8),
        (Some(0), Value, 8, 1),
        (Some(1), Value, 16, 64),
        (Some(3), SharedOffset, 80, 4), (Some(3), SharedLength, 84, 4),
        (Some(4), Value, 88, 6),
        (Some(5), Address, 96, 8), (Some(5), Length, 104, 8),
        (Some(7), Address, 112, 8), (Some(7), Length, 120, 8),
        (Some(8), Address, 128, 8), (Some(8), Length, 136, 8),
        (Some(9), Address, 144, 8), (Some(9), Width, 152, 4), (Some(9), Height, 156, 4), (Some(9), Pitch, 160, 4),
        (Some(10), Address, 168, 8), (Some(10), Width, 176, 4), (Some(10), Height, 180, 4), (Some(10), Pitch, 184, 4),
    ]);
    assert_eq!(signature.argument_bytes(), 188);
}

#[test]
fn checks_a_signature_against_the_metadata() {
    let mut kernel = CodeObject::parse(V5)
        .unwrap()
        .kernel("scale")
        .unwrap()
        .clone();
    let mut signature = frozen().kernels.remove(0);
    assert_eq!(signature.check(&kernel), Ok(()));

    kernel.reqd_workgroup_size = Some([64, 1, 1]);
    assert_refused(signature.check(&kernel), "requires blocks of [64, 1, 1]");
    signature.block = vec![64];
    assert_eq!(signature.check(&kernel), Ok(()));

    signature.parameters[0] = Parameter::new("factor", ParameterKind::Value, 8, 8);
    assert_refused(
        signature.check(&kernel),
        "argument 1 (factor) is 4 bytes at offset 8, not 8 bytes",
    );
    signature.parameters.pop();
    assert_refused(signature.check(&kernel), "takes 4 arguments, not 2");
}

#[test]
fn a_site_id_is_stable_and_covers_every_field() {
    use SiteKind::{Panic, Print};
    let types = || vec![ValueType::U8];
    let ids = [
        Site::new(Print, "k", "f", 1, 2, "{}", types()),
        Site::new(Panic, "k", "f", 1, 2, "{}", types()),
        Site::new(Print, "kf", "", 1, 2, "{}", types()),
        Site::new(Print, "k", "g", 1, 2, "{}", types()),
        Site::new(Print, "k", "f", 2, 2, "{}", types()),
        Site::new(Print, "k", "f", 1, 1, "{}", types()),
        Site::new(Print, "k", "f", 1, 2, "{:x}", types()),
        Site::new(Print, "k", "f", 1, 2, "{}", vec![ValueType::I8]),
    ]
    .map(|site| site.id);
    assert_eq!(ids[0], 0x3117_caae_ab3d_f2ad);
    assert_eq!(std::collections::HashSet::from(ids).len(), ids.len());
}

#[test]
fn json_is_ascii_whatever_the_text() {
    let site = Site::new(SiteKind::Panic, "k", "größe.rs", 1, 1, "µs 🦀", vec![]);
    let signatures = Signatures::new(vec![], vec![site]);
    let json = signatures.to_json();
    assert!(json.is_ascii(), "{json}");
    assert_eq!(Signatures::from_json(&json), Ok(signatures));
}

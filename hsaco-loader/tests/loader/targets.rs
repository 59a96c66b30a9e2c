use hsaco_loader::TargetId;

use crate::{assert_refused, target};

#[test]
fn parses_what_people_type() {
    assert_eq!(target("GFX1100").to_string(), "gfx1100");
    assert_eq!(target(" gfx942:sramecc+:xnack- \n").processor(), "gfx942");
    assert_eq!(
        target("gfx90A:xnack-:SRAMECC+").to_string(),
        "gfx90a:sramecc+:xnack-"
    );
    for known in TargetId::all() {
        assert_eq!(target(&known.to_string()), known);
    }
}

#[test]
fn says_what_is_wrong_with_a_target() {
    for (text, reason) in [
        ("", "unknown processor"),
        ("sm_80", "gfx1100, gfx1101"),
        ("gfx942:xnack", "`xnack` is none of"),
        ("gfx942:", "is none of"),
        ("gfx942:xnack+:xnack-", "xnack is given twice"),
        ("gfx1100:xnack+", "gfx1100 has no xnack setting"),
    ] {
        assert_refused(text.parse::<TargetId>(), reason);
    }
}

#[test]
fn matches_as_hip_does() {
    for (code, device, runs) in [
        ("gfx942", "gfx942:sramecc+:xnack-", true),
        ("gfx942:xnack-", "gfx942:sramecc+:xnack-", true),
        ("gfx942:xnack+", "gfx942:sramecc+:xnack-", false),
        ("gfx942:sramecc-", "gfx942:sramecc+:xnack-", false),
        ("gfx942:xnack-", "gfx942", false),
        ("gfx1100", "gfx1101", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx11-generic", "gfx1200", false),
        ("gfx1100", "gfx11-generic", false),
        ("gfx9-generic", "gfx906:xnack-", true),
        ("gfx9-generic:xnack+", "gfx906:xnack-", false),
        ("gfx9-generic", "gfx908", false),
        ("gfx9-4-generic", "gfx950", true),
    ] {
        assert_eq!(
            target(code).runs_on(&target(device)),
            runs,
            "{code} on {device}"
        );
    }
}

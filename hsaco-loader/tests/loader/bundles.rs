use hsaco_loader::{Bundle, PTX_BUNDLE_ID, TargetId, select};

use crate::{BUNDLE, V4, V5, V6, assert_refused, length_of, target};

#[test]
fn selects_from_clangs_bundle_by_feature() {
    for (device, chosen) in [
        ("gfx942:sramecc+:xnack-", "gfx942:xnack-"),
        ("gfx942:sramecc+:xnack+", "gfx942:xnack+"),
        ("gfx1100", "gfx1100"),
    ] {
        assert_eq!(
            select(BUNDLE, &target(device)).unwrap().target(),
            &target(chosen)
        );
    }
    assert_eq!(length_of(BUNDLE), Ok(BUNDLE.len()));
}

#[test]
fn selects_by_every_spelling_of_the_triple() {
    for triple in [
        "amdgpu11.00-amd-amdhsa-unknown",
        "amdgpu11-amd-amdhsa-",
        "amdgpu-amd-amdhsa-",
    ] {
        let bundle = Bundle::write([(&*format!("hipv4-{triple}-gfx1100"), V5)]);
        assert_eq!(select(&bundle, &target("gfx1100")).unwrap().bytes(), V5);
    }
}

#[test]
fn prefers_the_processor_to_its_family() {
    let ids = ["gfx11-generic", "gfx1100"].map(|name| target(name).bundle_id());
    let bundle = Bundle::write([(&*ids[0], V6), (&*ids[1], V5)]);
    assert_eq!(select(&bundle, &target("gfx1100")).unwrap().bytes(), V5);
    assert_eq!(select(&bundle, &target("gfx1102")).unwrap().bytes(), V6);
}

#[test]
fn the_wrong_processor_error_says_what_to_do() {
    assert_eq!(
        select(BUNDLE, &target("gfx90a:xnack-"))
            .unwrap_err()
            .to_string(),
        "wrong processor: the device is gfx90a:xnack-, but the image has code for gfx1100, gfx942:xnack+, \
         gfx942:xnack-; rebuild it with `--arch gfx90a` or `REDWAVE_ARCH=gfx90a`"
    );
    assert_refused(
        select(V4, &target("gfx906:xnack+")),
        "has code for gfx906:xnack-;",
    );
    assert_refused(
        select(&Bundle::write([]), &target("gfx906")),
        "has code for no GPU",
    );
    let ptx = Bundle::write([(PTX_BUNDLE_ID, &b"//"[..])]);
    assert_refused(select(&ptx, &target("gfx906")), "has code for sm_80");
}

#[test]
fn refuses_mislabelled_nested_and_compressed_bundles() {
    let device = target("gfx1100");
    let holding = |bytes| Bundle::write([(&*device.bundle_id(), bytes)]);
    assert_refused(select(&holding(V4), &device), "holds code for gfx906");
    assert_refused(select(&holding(BUNDLE), &device), "found a bundle");
    assert_refused(
        select(b"CCOB\x02\0\x01\0", &device),
        "--no-offload-compress",
    );
}

#[test]
fn refuses_an_index_past_the_limits() {
    for (offset, expected) in [
        (24, "1024 bundle entries"),
        (32, "bytes"),
        (40, "bytes"),
        (48, "entry's id"),
    ] {
        let mut bundle = BUNDLE.to_vec();
        bundle[offset..][..8].fill(0xff);
        assert_refused(Bundle::parse(&bundle), expected);
        assert_refused(length_of(&bundle), "exceeds the limit");
    }
}

#[test]
fn written_bundles_read_back_with_aligned_entries() {
    let mut rng = fastrand::Rng::with_seed(1);
    let ids: Vec<_> = TargetId::all().map(|target| target.bundle_id()).collect();
    for count in 0..=ids.len() {
        let entries: Vec<_> = ids[..count]
            .iter()
            .map(|id| (&**id, &V5[..rng.usize(..3) * rng.usize(..3000)]))
            .collect();
        let bytes = Bundle::write(entries.iter().copied());
        let bundle = Bundle::parse(&bytes).unwrap();
        let read: Vec<_> = bundle
            .entries()
            .iter()
            .map(|entry| (entry.id, entry.bytes))
            .collect();
        assert!(read == entries);
        assert!(bytes.len() >= 4096);
        for (index, (entry, target)) in bundle.entries().iter().zip(TargetId::all()).enumerate() {
            let offset = entry.bytes.as_ptr().addr() - bytes.as_ptr().addr();
            assert!(offset.is_multiple_of(4096) && (index > 0 || offset == 4096));
            assert_eq!(entry.target(), Some(target));
        }
    }
}

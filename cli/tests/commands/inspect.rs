use std::{fs, path::PathBuf, process::Command};

use hsaco_loader::{Bundle, PTX_BUNDLE_ID, signature::PTX_PREFIX};
use serde_json::{Value, json};

use crate::{fails, repository, succeeds, tool};

/// Objects that clang built.
fn fixtures() -> PathBuf {
    repository().join("hsaco-loader/tests/fixtures")
}

fn inspect(arguments: &[&str]) -> Command {
    tool(&fixtures(), &[&["inspect"], arguments].concat())
}

fn images(arguments: &[&str]) -> Vec<Value> {
    let json: Value = serde_json::from_str(&succeeds(inspect(arguments).arg("--json"))).unwrap();
    assert_eq!(json["version"], 1);
    json["images"].as_array().unwrap().clone()
}

fn targets(arguments: &[&str]) -> Vec<Value> {
    images(arguments)
        .iter()
        .map(|image| image["target"].clone())
        .collect()
}

#[test]
fn describes_resources_and_signatures() {
    let text = succeeds(&mut inspect(&["v5-gfx1100.hsaco"]));
    for expected in [
        "gfx1100: code object v5",
        "global table: 400 bytes",
        "scale(factor: 4 bytes, x: Output<4 bytes>)",
        "x (length)",
        "LDS        1024 bytes",
        "16 of 16 waves per SIMD in blocks of 256",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
}

#[test]
fn chooses_among_a_bundles_entries() {
    assert_eq!(targets(&["bundle.hipfb"]).len(), 3);
    assert_eq!(targets(&["bundle.hipfb", "--arch", "GFX942"]).len(), 2);
    assert_eq!(
        targets(&["bundle.hipfb", "--arch", "gfx942:sramecc+:xnack-"]),
        ["gfx942:xnack-"]
    );
    assert_eq!(
        targets(&["v6-gfx11-generic.hsaco", "--arch", "gfx1101"]),
        ["gfx11-generic"]
    );
    fails(
        &mut inspect(&["bundle.hipfb", "--arch", "gfx906"]),
        "gfx942:xnack+",
    );
    fails(
        &mut inspect(&["bundle.hipfb", "--kernel", "absent"]),
        "`absent`",
    );
}

#[test]
fn names_what_limits_occupancy() {
    // 64 KiB holds 64 blocks of 1 KiB, more than the 40 waves that the four SIMDs have.
    let occupancy = |block| {
        images(&["v4-gfx906.hsaco", "-k", "reverse", "--block", block])[0]["kernels"][0]["occupancy"].clone()
    };
    assert_eq!(occupancy("64")["waves_per_simd"], 10);
    assert_eq!(occupancy("64")["limited_by"], json!([]));
    // Two blocks of 16 waves leave 8 of them unused.
    assert_eq!(occupancy("1024")["waves_per_simd"], 8);
    assert_eq!(occupancy("1024")["limited_by"], json!(["block size"]));
}

#[test]
fn disassembles_every_version() {
    for file in [
        "v4-gfx906.hsaco",
        "v5-gfx1100.hsaco",
        "v6-gfx11-generic.hsaco",
    ] {
        let text = succeeds(&mut inspect(&[
            file,
            "--disassemble",
            "--kernel",
            "reverse",
        ]));
        assert!(
            text.contains("s_barrier") && !text.contains(".long"),
            "{text}"
        );
        assert!(text.trim_end().ends_with("s_endpgm"), "{text}");
    }
}

#[test]
fn lists_ptx_and_entries_that_it_cannot_read() {
    let signatures = fs::read_to_string(fixtures().join("signatures-v1.json")).unwrap();
    let ptx = format!("{PTX_PREFIX}{}", signatures.replace('\n', ""));
    let later = "hipv4-amdgcn-amd-amdhsa--gfx9999";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &file,
        Bundle::write([(PTX_BUNDLE_ID, ptx.as_bytes()), (later, b"?")]),
    )
    .unwrap();

    let images = images(&[file.path().to_str().unwrap()]);
    assert_eq!(images[0]["kernels"][0]["signature"]["name"], "scale");
    assert_eq!(images[1]["target"], later);
}

#[test]
fn counts_each_kernels_convergence_checks() {
    let signatures = fs::read_to_string(fixtures().join("signatures-v1.json")).unwrap();
    let mut signatures: Value = serde_json::from_str(&signatures).unwrap();
    signatures["sites"][1]["convergence"] = json!(true);
    let ptx = format!("{PTX_PREFIX}{signatures}");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Bundle::write([(PTX_BUNDLE_ID, ptx.as_bytes())])).unwrap();
    let path = file.path().to_str().unwrap();

    let kernels = &images(&[path])[0]["kernels"];
    assert_eq!(kernels[0]["convergence_checks"], json!([]));
    assert_eq!(
        kernels[1]["convergence_checks"],
        json!([{"file": "src/lib.rs", "line": 9, "column": 5}])
    );
    let text = succeeds(&mut inspect(&[path]));
    assert!(
        text.contains("1 of convergence at run time\n      at src/lib.rs:9:5"),
        "{text}"
    );
}

#[test]
fn refuses_what_is_no_image() {
    fails(
        &mut inspect(&["absent.hsaco"]),
        "cannot inspect `absent.hsaco`",
    );
    fails(&mut inspect(&["."]), "directory");
    fails(&mut inspect(&["kernels.hip"]), "data that starts with");

    let (whole, file) = (
        fs::read(fixtures().join("bundle.hipfb")).unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    for len in [0, 30, whole.len() - 1] {
        fs::write(&file, &whole[..len]).unwrap();
        fails(&mut inspect(&[file.path().to_str().unwrap()]), "truncated");
    }
}

#[test]
fn shows_every_bundle_in_a_file() {
    let [plain, compressed, program] = [
        fixtures().join("bundle.hipfb"),
        fixtures().join("compressed.hipfb"),
        crate::TOOL.into(),
    ]
    .map(|path| fs::read(path).unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let offsets_in = |parts: &[&[u8]]| {
        fs::write(path, parts.concat()).unwrap();
        let offset = |image: &Value| image["bundle_offset"].as_u64().unwrap() as usize;
        Vec::from_iter(images(&[path]).iter().map(offset))
    };
    let (second, end) = (compressed.len(), program.len());
    assert_eq!(targets(&["compressed.hipfb"]), ["gfx1030", "gfx90a"]);
    assert_eq!(offsets_in(&[&plain, &plain]).len(), 6);
    assert_eq!(
        offsets_in(&[&compressed, &plain]),
        [0, 0, second, second, second]
    );
    // The tool has both magic numbers among its constants, and no bundle.
    assert_eq!(offsets_in(&[&program, &plain]), [end; 3]);
    fails(&mut inspect(&[crate::TOOL]), "embeds no bundle");

    for (cut, cause) in [
        (&plain, "truncated"),
        (&compressed, "cannot be decompressed"),
    ] {
        fs::write(path, [&plain, &cut[..cut.len() / 2]].concat()).unwrap();
        fails(&mut inspect(&[path]), cause);
    }
}

//! The loader against checked-in images, damaged copies of them, and `format!`.

mod bundles;
mod code_objects;
mod damage;
mod render;
mod signatures;
mod targets;
mod variants;

const V4: &[u8] = include_bytes!("../fixtures/v4-gfx906.hsaco");
const V5: &[u8] = include_bytes!("../fixtures/v5-gfx1100.hsaco");
const V6: &[u8] = include_bytes!("../fixtures/v6-gfx11-generic.hsaco");
const BUNDLE: &[u8] = include_bytes!("../fixtures/bundle.hipfb");

fn target(text: &str) -> hsaco_loader::TargetId {
    text.parse().unwrap()
}

fn length_of(image: &[u8]) -> hsaco_loader::Result<usize> {
    hsaco_loader::image_length(|offset, len| Some(image.get(offset..offset + len)?.to_vec()))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: hsaco_loader::Result<T>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

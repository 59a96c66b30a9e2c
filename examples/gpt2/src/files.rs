//! A model's files, from a folder or the Hugging Face hub.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hf_hub::api::sync::ApiBuilder;
use redwave::Stream;
use redwave_device::{bf16, bytemuck::pod_read_unaligned, f16};
use safetensors::{Dtype, SafeTensors};
use tokenizers::Tokenizer;

use crate::{Config, Error, Model, Precision, Result, error::Cause};

/// A folder that has `config.json`, `tokenizer.json` and `model.safetensors`, or else the name of a model on the hub.
///
/// A file from the hub is fetched when it is first needed, with a progress bar, into the cache that `transformers` uses.
#[derive(Clone, Copy, Debug)]
pub struct Files<'a>(pub &'a Path);

impl Files<'_> {
    /// Where one of the files is.
    pub fn path(self, file: &'static str) -> Result<PathBuf> {
        if self.0.is_dir() {
            return Ok(self.0.join(file));
        }
        let model = self.0.to_string_lossy().into_owned();
        let fetched = ApiBuilder::from_env()
            .build()
            .and_then(|hub| hub.model(model.clone()).get(file));
        fetched.map_err(|source| Error::Hub {
            model,
            file,
            source: source.into(),
        })
    }

    /// The model's sizes.
    pub fn config(self) -> Result<Config> {
        let path = self.path("config.json")?;
        blaming(&path, || Ok(serde_json::from_slice(&fs::read(&path)?)?))
    }

    /// What turns text into tokens, and back.
    pub fn tokenizer(self) -> Result<Tokenizer> {
        let path = self.path("tokenizer.json")?;
        blaming(&path, || tokenizers::from_file(&path))
    }

    /// The model, with its weights on the stream's device.
    pub fn model<T: Precision>(self, stream: &Stream) -> Result<Model<'_, T>> {
        let path = self.path("model.safetensors")?;
        let bytes = blaming(&path, || Ok(fs::read(&path)?))?;
        let tensors = blaming(&path, || Ok(SafeTensors::deserialize(&bytes)?))?;
        Model::new(stream, self.config()?, |name, shape| {
            blaming(&path, || elements(&tensors, name, shape))
        })
    }
}

fn blaming<T>(path: &Path, read: impl FnOnce() -> Result<T, Cause>) -> Result<T> {
    read().map_err(|source| Error::File {
        path: path.to_owned(),
        source,
    })
}

fn elements(tensors: &SafeTensors<'_>, name: &str, shape: &[usize]) -> Result<Vec<f32>, Cause> {
    // A model that was saved with its head has this before each name.
    let tensor = tensors
        .tensor(&format!("transformer.{name}"))
        .or_else(|_| tensors.tensor(name))?;
    if tensor.shape() != shape {
        return Err(format!(
            "`{name}` has the shape {:?}, but config.json asks for {shape:?}",
            tensor.shape()
        )
        .into());
    }
    let each = |bytes: usize| tensor.data().chunks_exact(bytes);
    let elements: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => each(4).map(pod_read_unaligned::<f32>).collect(),
        Dtype::F16 => each(2)
            .map(|it| pod_read_unaligned::<f16>(it).into())
            .collect(),
        Dtype::BF16 => each(2)
            .map(|it| pod_read_unaligned::<bf16>(it).into())
            .collect(),
        other => {
            return Err(
                format!("`{name}` has elements of {other}, and not of F32, F16 or BF16").into(),
            );
        }
    };
    match elements.iter().all(|it| it.is_finite()) {
        true => Ok(elements),
        false => Err(format!("`{name}` has an element that is not finite").into()),
    }
}

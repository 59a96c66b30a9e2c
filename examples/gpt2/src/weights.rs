//! The model's sizes, and its weights on the device.

use redwave::{DeviceBuffer, Stream};
use redwave_algorithms::Real;
use redwave_gpt2_kernels::HEAD;

use crate::{Error, Result};

/// The model's sizes, by the names of `config.json`.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Config {
    /// How many layers it has.
    pub n_layer: usize,
    /// How many heads each has.
    pub n_head: usize,
    /// The width of the residual stream.
    pub n_embd: usize,
    /// How many tokens a sequence can have.
    pub n_positions: usize,
    /// How many different tokens there are.
    pub vocab_size: usize,
    /// What a norm adds to the variance.
    pub layer_norm_epsilon: f32,
    /// It must be `gelu_new`.
    pub activation_function: String,
    /// The token that ends a text.
    pub eos_token_id: u32,
}

impl Config {
    /// Fails unless the model can read a prompt of so many tokens, and add `more`.
    pub fn check_prompt(&self, prompt: usize, more: usize) -> Result {
        match prompt {
            0 => Err(Error::EmptyPrompt),
            // The last token is never read, so it needs no position.
            _ if prompt.saturating_add(more.saturating_sub(1)) > self.n_positions => {
                Err(Error::TooLong {
                    prompt,
                    more,
                    most: self.n_positions,
                })
            }
            _ => Ok(()),
        }
    }
}

pub(crate) struct Norm<T> {
    pub(crate) weights: DeviceBuffer<T>,
    pub(crate) bias: DeviceBuffer<T>,
}

pub(crate) struct Linear<T> {
    /// A row for each output, so that one token's product reads whole rows.
    pub(crate) weights: DeviceBuffer<T>,
    pub(crate) bias: DeviceBuffer<f32>,
}

pub(crate) struct Layer<T> {
    pub(crate) attention_norm: Norm<T>,
    /// Makes queries, keys and values, side by side.
    pub(crate) project: Linear<T>,
    pub(crate) merge_heads: Linear<T>,
    pub(crate) perceptron_norm: Norm<T>,
    pub(crate) widen: Linear<T>,
    pub(crate) narrow: Linear<T>,
}

pub(crate) struct Weights<T> {
    /// Each token's embedding. These also make the logits, with a bias of zeros.
    pub(crate) words: Linear<T>,
    pub(crate) positions: DeviceBuffer<T>,
    pub(crate) layers: Vec<Layer<T>>,
    pub(crate) last_norm: Norm<T>,
}

impl<T: Real> Weights<T> {
    pub(crate) fn upload(
        stream: &Stream,
        config: &Config,
        tensor: impl Fn(&str, &[usize]) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let width = config.n_embd;
        if config.n_head.checked_mul(HEAD) != Some(width) || width == 0 {
            return Err(Error::Unsupported("`n_embd` must be 64 times `n_head`"));
        }
        if config.activation_function != "gelu_new" {
            return Err(Error::Unsupported(
                "`activation_function` must be `gelu_new`",
            ));
        }
        let rounded = |name: &str, shape: &[usize]| -> Result<DeviceBuffer<T>> {
            Ok(stream.upload(&Vec::from_iter(
                tensor(name, shape)?.into_iter().map(T::nearest),
            ))?)
        };
        let norm = |name: &str| -> Result<Norm<T>> {
            Ok(Norm {
                weights: rounded(&format!("{name}.weight"), &[width])?,
                bias: rounded(&format!("{name}.bias"), &[width])?,
            })
        };
        let linear = |name: &str, inputs: usize, outputs: usize| -> Result<Linear<T>> {
            let stored = tensor(&format!("{name}.weight"), &[inputs, outputs])?;
            let columns = (0..outputs).flat_map(|output| stored[output..].iter().step_by(outputs));
            Ok(Linear {
                weights: stream
                    .upload(&Vec::from_iter(columns.map(|&weight| T::nearest(weight))))?,
                bias: stream.upload(&tensor(&format!("{name}.bias"), &[outputs])?)?,
            })
        };
        let layer = |number: usize| -> Result<Layer<T>> {
            Ok(Layer {
                attention_norm: norm(&format!("h.{number}.ln_1"))?,
                project: linear(&format!("h.{number}.attn.c_attn"), width, 3 * width)?,
                merge_heads: linear(&format!("h.{number}.attn.c_proj"), width, width)?,
                perceptron_norm: norm(&format!("h.{number}.ln_2"))?,
                widen: linear(&format!("h.{number}.mlp.c_fc"), width, 4 * width)?,
                narrow: linear(&format!("h.{number}.mlp.c_proj"), 4 * width, width)?,
            })
        };
        Ok(Self {
            words: Linear {
                weights: rounded("wte.weight", &[config.vocab_size, width])?,
                bias: stream.zeros(config.vocab_size)?,
            },
            positions: rounded("wpe.weight", &[config.n_positions, width])?,
            layers: (0..config.n_layer).map(layer).collect::<Result<_>>()?,
            last_norm: norm("ln_f")?,
        })
    }
}

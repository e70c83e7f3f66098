//! Sentence embeddings from a BERT model, in this process.

use std::path::Path;

use candle_core::{Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config, DTYPE};
use tokenizers::{PaddingParams, Tokenizer, TruncationParams};

use crate::ModelError;

const MAX_TOKENS: usize = 96;
/// Texts of like length go together in small batches, so that little is spent on padding.
const BATCH: usize = 8;

pub struct Embedder {
    model: BertModel,
    tokenizer: Tokenizer,
}

impl Embedder {
    /// Reads `config.json`, `tokenizer.json` and `model.safetensors` from a folder.
    pub fn load(folder: &Path) -> Result<Self, ModelError> {
        let [config, words, weights] =
            ["config.json", "tokenizer.json", "model.safetensors"].map(|name| folder.join(name));
        let read = |path: &Path| std::fs::read(path).map_err(|error| ModelError::file(path, error));
        let settings: Config =
            serde_json::from_slice(&read(&config)?).map_err(|error| ModelError::file(&config, error))?;
        let mut tokenizer = Tokenizer::from_bytes(read(&words)?).map_err(|error| ModelError::file(&words, error))?;
        // The file asks for padding to 128 tokens, which would be eight times slower.
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..TruncationParams::default() };
        tokenizer
            .with_padding(Some(PaddingParams::default()))
            .with_truncation(Some(truncation))
            .map_err(|error| ModelError::file(&words, error))?;
        let tensors = VarBuilder::from_buffered_safetensors(read(&weights)?, DTYPE, &Device::Cpu);
        let model = tensors
            .and_then(|tensors| BertModel::load(tensors, &settings))
            .map_err(|error| ModelError::file(&weights, error))?;
        Ok(Self { model, tokenizer })
    }

    /// One vector of length 1 for each text.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&index| texts[index].len());
        let mut vectors = vec![Vec::new(); texts.len()];
        for batch in order.chunks(BATCH) {
            let embedded = self.embed_batch(batch.iter().map(|&index| texts[index]).collect())?;
            batch.iter().zip(embedded).for_each(|(&index, vector)| vectors[index] = vector);
        }
        Ok(vectors)
    }

    fn embed_batch(&self, texts: Vec<&str>) -> candle_core::Result<Vec<Vec<f32>>> {
        let encodings = self.tokenizer.encode_batch(texts, true).map_err(candle_core::Error::msg)?;
        let ids = Tensor::new(
            encodings.iter().map(|encoding| encoding.get_ids().to_vec()).collect::<Vec<_>>(),
            &Device::Cpu,
        )?;
        let mask = Tensor::new(
            encodings.iter().map(|encoding| encoding.get_attention_mask().to_vec()).collect::<Vec<_>>(),
            &Device::Cpu,
        )?;
        let states = self.model.forward(&ids, &ids.zeros_like()?, Some(&mask))?;
        let summed = states.broadcast_mul(&mask.to_dtype(DTYPE)?.unsqueeze(2)?)?.sum(1)?;
        summed.broadcast_div(&summed.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()
    }
}

//! Why a chat model gave no usable reply.

#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error("the model's server can't be reached: {0}")]
    Unreachable(String),
    #[error("the model's server gave no answer in time")]
    TimedOut,
    #[error("the model's server answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("the model's reply is unusable: {0}")]
    Unusable(String),
    #[error("the model's reply was cut off at the limit of {0} tokens, in which its thinking counts")]
    CutOff(usize),
    #[error("the model's context is too small for the prompt and its reply: {0}")]
    SmallContext(String),
    /// With the category or the words that the server gives.
    #[error("the model declined to reply ({0})")]
    Declined(String),
    /// A limit of the caller's, which is checked before each request.
    #[error("{0}")]
    Limit(String),
}

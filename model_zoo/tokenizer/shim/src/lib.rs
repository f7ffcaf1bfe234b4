//! A C interface to the `tokenizers` and `minijinja` crates, which makes token
//! ids the reference's by construction, and to a stemmer. tokenizer.cpp is its
//! only caller.
//!
//! Each function hands its result, or the text of its error, to a callback, so
//! no buffer changes owner. No panic crosses the boundary.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use minijinja::{Environment, ErrorKind};
use rust_stemmers::{Algorithm, Stemmer};
use tokenizers::{Result, Tokenizer};

#[repr(C)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

impl Bytes {
    fn slice(&self) -> &[u8] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: the caller keeps `size` bytes alive for the whole call.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }

    fn text(&self) -> Result<&str> {
        Ok(std::str::from_utf8(self.slice())?)
    }
}

#[repr(C)]
pub struct Reply {
    receiver: *mut c_void,
    receive: extern "C" fn(*mut c_void, Bytes),
}

impl Reply {
    fn with(self, action: impl FnOnce() -> Result<Vec<u8>>) -> bool {
        static QUIET_PANICS: Once = Once::new();
        QUIET_PANICS.call_once(|| std::panic::set_hook(Box::new(|_| {})));

        let result = catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            Err(cause.unwrap_or("the tokenizer library panicked").into())
        });
        let succeeded = result.is_ok();
        let bytes = result.unwrap_or_else(|error| error.to_string().into_bytes());
        let (data, size) = (bytes.as_ptr(), bytes.len());
        (self.receive)(self.receiver, Bytes { data, size });
        succeeded
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ablate_tokenizer_load(
    json: Bytes,
    loaded: &mut Option<Box<Tokenizer>>,
    reply: Reply,
) -> bool {
    reply.with(|| {
        let mut tokenizer = Tokenizer::from_bytes(json.slice())?;
        tokenizer.with_padding(None).with_truncation(None)?;
        *loaded = Some(Box::new(tokenizer));
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ablate_tokenizer_free(_tokenizer: Option<Box<Tokenizer>>) {}

/// Replies with native-endian 64-bit ids.
#[unsafe(no_mangle)]
pub extern "C" fn ablate_tokenizer_encode(
    tokenizer: &mut Tokenizer,
    text: Bytes,
    parse_special: bool,
    add_special: bool,
    reply: Reply,
) -> bool {
    reply.with(|| {
        tokenizer.set_encode_special_tokens(!parse_special);
        let encoding = tokenizer.encode_fast(text.text()?, add_special)?;
        let ids = encoding.get_ids().iter();
        Ok(ids.flat_map(|&id| i64::from(id).to_ne_bytes()).collect())
    })
}

/// Takes native-endian 64-bit ids.
#[unsafe(no_mangle)]
pub extern "C" fn ablate_tokenizer_decode(
    tokenizer: &Tokenizer,
    ids: Bytes,
    keep_special: bool,
    reply: Reply,
) -> bool {
    reply.with(|| {
        let (wide, _) = ids.slice().as_chunks();
        let ids = wide.iter().map(|&id| u32::try_from(i64::from_ne_bytes(id)));
        let ids = ids.collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(tokenizer.decode(&ids, !keep_special)?.into_bytes())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ablate_english_stem(word: Bytes, reply: Reply) -> bool {
    reply.with(|| {
        let stem = Stemmer::create(Algorithm::English).stem(word.text()?);
        Ok(stem.into_owned().into_bytes())
    })
}

/// Templates that print today's date get a fixed one: a prompt must not depend
/// on the day that its job runs.
fn fixed_date(format: &str) -> String {
    let fields = [
        ("%d", "26"),
        ("%m", "07"),
        ("%b", "Jul"),
        ("%B", "July"),
        ("%Y", "2024"),
    ];
    fields.iter().fold(format.into(), |text, (code, value)| {
        text.replace(code, value)
    })
}

fn raise_exception(message: String) -> std::result::Result<String, minijinja::Error> {
    Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
}

#[unsafe(no_mangle)]
pub extern "C" fn ablate_template_render(source: Bytes, variables: Bytes, reply: Reply) -> bool {
    reply.with(|| {
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", raise_exception);
        environment.add_function("strftime_now", fixed_date);
        let variables: serde_json::Value = serde_json::from_slice(variables.slice())?;
        Ok(environment
            .render_str(source.text()?, variables)?
            .into_bytes())
    })
}

//! Reading a panic's or a printed line's constants out of the IR.

use hsaco_loader::signature::Site;
use redwave_abi::{SiteText, ValueType};
use redwave_llvm::{Call, Value};

use crate::compiler::{analysis::source::escaped, symbols::FORMAT};

const UNKNOWN_MESSAGE: &str = "(the message is made at run time)";

/// Reads the arguments of a call of `symbol!(site)`. What is not a constant is reported as unknown.
pub(super) fn read(kernel: &str, call: Call<'_>) -> Option<Site> {
    let [
        file,
        file_len,
        line,
        column,
        reading,
        text,
        text_len,
        types,
        _,
    ] = call.arguments()[..]
    else {
        return None;
    };
    let reading = SiteText::from_number(reading.as_integer()?)?;
    let format = match reading {
        SiteText::Message => string(text, text_len).map(|message| escaped(&message)),
        SiteText::Template => call.text(FORMAT),
        SiteText::PanicFormat | SiteText::BoundsFormat | SiteText::PrintFormat => {
            string(text, text_len)
        }
    };
    let types = ValueType::unpack(types.as_integer().unwrap_or(0)).collect();
    let number = |value: Value<'_>| value.as_integer().unwrap_or(0) as u32;
    let file = string(file, file_len).unwrap_or_else(|| "<unknown>".to_owned());
    Some(Site::new(
        reading.kind(),
        kernel,
        file,
        number(line),
        number(column),
        format.as_deref().unwrap_or(UNKNOWN_MESSAGE),
        types,
    ))
}

fn string(start: Value<'_>, len: Value<'_>) -> Option<String> {
    match usize::try_from(len.as_integer()?).ok()? {
        0 => Some(String::new()),
        len => Some(String::from_utf8_lossy(start.pointee_bytes()?.get(..len)?).into_owned()),
    }
}

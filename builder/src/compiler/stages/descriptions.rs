//! Reading what `#[kernel]` says of each kernel, and giving it its name.

use hsaco_loader::signature::{Parameter, Signature, Signatures};
use redwave_abi::{Description, ParameterKind, symbol};

use crate::{
    Error, Result,
    compiler::{
        symbols,
        unit::{KernelOptions, Unit},
    },
};

/// The parts of a description's symbol.
struct Declaration<'a> {
    whole: &'a str,
    /// The modules that the function is in, below the crate.
    modules: Vec<&'a str>,
    key: &'a str,
    function: &'a str,
    instance: &'a str,
}

/// Lists the crate's kernels by name. Its dependencies' kernels are in their own bundles.
pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    let symbols = Vec::from_iter(
        unit.module
            .globals()
            .into_iter()
            .map(|it| (it.value().name(), it)),
    );
    let own = symbols.iter().filter_map(|(symbol, global)| {
        Some((Declaration::parse(symbol, &unit.crate_name)?, global))
    });
    let declarations = Vec::from_iter(own);
    for (declaration, global) in &declarations {
        let renaming = declaration.renaming(declarations.iter().map(|it| &it.0))?;
        let name = renaming
            .as_deref()
            .unwrap_or(declaration.function)
            .to_owned()
            + declaration.instance;
        let decoded = global
            .value()
            .pointee_bytes()
            .and_then(|bytes| decode(&name, &bytes));
        let (mut signature, options) = decoded
            .ok_or_else(|| Error::mismatch(&format!("cannot read the description of `{name}`")))?;
        signature.renaming = renaming.map(|name| format!("{}={name}", declaration.key));

        let body = symbols::function(
            &unit.module,
            &format!("{}{}", symbol!(body), declaration.whole),
        )?;
        body.value()
            .set_name(&format!("{}{}.{name}", symbol!(body), unit.crate_name));
        unit.options.insert(name, options);
        unit.kernels.push(signature);
    }
    unit.kernels
        .sort_by(|left, right| left.name.cmp(&right.name));
    if let Some(name) = (unit.settings.trial.as_ref()).and_then(|it| it.kernel.as_ref()) {
        unit.kernels.retain(|kernel| kernel.name == *name);
    }
    Ok(Signatures::new(unit.kernels.clone(), Vec::new()).validate()?)
}

impl<'a> Declaration<'a> {
    fn parse(symbol: &'a str, crate_name: &str) -> Option<Self> {
        let whole = symbol.strip_prefix(symbol!(description))?;
        let [path, key, function, instance] = Vec::from_iter(whole.split('.')).try_into().ok()?;
        let mut path = path.split("::").map(|name| name.trim_start_matches("r#"));
        (path.next() == Some(crate_name)).then(|| Self {
            whole,
            modules: path.collect(),
            key,
            function,
            instance,
        })
    }

    /// If a kernel in another module has its function's name, its own name: that of its modules and its function.
    fn renaming<'b>(
        &self,
        all: impl Iterator<Item = &'b Declaration<'b>>,
    ) -> Result<Option<String>> {
        let mut namesakes = all
            .filter(|it| it.function == self.function && it.modules != self.modules)
            .peekable();
        if namesakes.peek().is_none() {
            return Ok(None);
        }
        let path = [&self.modules[..], &[self.function]].concat();
        if namesakes.any(|it| it.key == self.key) || !path.concat().is_ascii() {
            return Err(Error::Unsupported {
                kernel: path.join("::"),
                reason: "has the name of a kernel in another module, and cannot be given one of its own: rename it".to_owned(),
            });
        }
        Ok(Some(path.join("_")))
    }
}

fn decode(name: &str, bytes: &[u8]) -> Option<(Signature, KernelOptions)> {
    let (description, parameters) = Description::read(bytes)?;
    let block = description
        .block
        .into_iter()
        .take_while(|&size| size != 0)
        .map(|size| size.try_into().ok())
        .collect::<Option<_>>()?;
    let parameters = parameters.map(|parameter| {
        Some(Parameter::new(
            parameter.name(),
            ParameterKind::from_number(parameter.kind)?,
            parameter.size.try_into().ok()?,
            parameter.align.try_into().ok()?,
        ))
    });
    let parameters = parameters.collect::<Option<_>>()?;
    let options = KernelOptions {
        contracts: description.contract != 0,
        min_blocks: description.min_blocks,
        stack_bytes: description.stack.try_into().ok()?,
    };
    Some((
        Signature::new(name, description.fingerprint, block, false, parameters),
        options,
    ))
}

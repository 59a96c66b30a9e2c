//! Taking the names of lifetimes out of what a user declared.
//!
//! The generated code gives each parameter a lifetime of its own choosing, and the compiler then
//! decides whether the user's names fit those.

use syn::{
    GenericParam, Generics, Lifetime, Type, WherePredicate, parse_quote,
    visit_mut::{self, VisitMut},
};

struct Rename<'a> {
    declared: &'a Generics,
    to: Lifetime,
}

impl VisitMut for Rename<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.declared.lifetimes().any(|it| it.lifetime == *lifetime) {
            *lifetime = self.to.clone();
        }
        visit_mut::visit_lifetime_mut(self, lifetime);
    }
}

/// `declared_type`, with `to` for each lifetime of `declared`.
pub(crate) fn renamed(declared_type: &Type, declared: &Generics, to: Lifetime) -> Type {
    let mut renamed = declared_type.clone();
    Rename { declared, to }.visit_type_mut(&mut renamed);
    renamed
}

/// The type and constant parameters alone.
pub(crate) fn removed(declared: &Generics) -> Generics {
    let mut generics = declared.clone();
    let others = generics.params.into_iter();
    generics.params = (others.filter(|it| !matches!(it, GenericParam::Lifetime(_)))).collect();
    if let Some(clause) = &mut generics.where_clause {
        let others = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates =
            (others.filter(|it| !matches!(it, WherePredicate::Lifetime(_)))).collect();
    }
    let to = parse_quote!('static);
    Rename { declared, to }.visit_generics_mut(&mut generics);
    generics
}

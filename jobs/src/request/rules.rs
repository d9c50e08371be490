//! What must be true between a request's options, however the request was made.

use zstore::plumbing::message;
use zstore::{Error, Message, Result};

use super::Field;

type Name = &'static str;

pub enum Rule {
    Required(Name),
    /// Exactly one of these is given.
    OneOf(&'static [Name]),
    /// At least one of these is given.
    AnyOf(&'static [Name]),
    /// The first goes with none of the others.
    Conflicts(Name, &'static [Name]),
    /// The first goes only with the second.
    Requires(Name, Name),
}

pub fn check(fields: &[Field], rules: &[Rule]) -> Result<()> {
    // A table named by a URL would keep its password in the store.
    if fields.iter().any(|field| ["table", "rename_to"].contains(&field.name) && field.is_url) {
        return Err(Error::usage("the table's name comes first, and then the database's URL"));
    }
    let required = fields.iter().filter(|field| field.is_required);
    let breach = required.filter_map(|field| Rule::Required(field.name).breach(fields)).next();
    let breach = breach.or_else(|| rules.iter().find_map(|rule| rule.breach(fields)));
    breach.map_or(Ok(()), |problem| Err(Error::usage(problem)))
}

impl Rule {
    fn breach(&self, fields: &[Field]) -> Option<Message> {
        let field = |name: Name| {
            fields.iter().find(|field| field.name == name).expect("a rule names options")
        };
        let given = |names: &[Name]| {
            let fields = names.iter().map(|&name| field(name));
            Vec::from_iter(fields.filter(|field| field.is_given).map(Field::remedy))
        };
        let conflict =
            |one, other| message!(one, " cannot be used with ", other, "; leave one out");
        match *self {
            Self::Required(name) => {
                (!field(name).is_given).then(|| message!("`{name}` is missing"))
            }
            Self::OneOf(names) | Self::AnyOf(names) if given(names).is_empty() => {
                let mut message = message!("give one of ");
                for (index, name) in names.iter().enumerate() {
                    message.push(message!(if index > 0 { ", " } else { "" }, field(name).remedy()));
                }
                Some(message)
            }
            Self::AnyOf(_) => None,
            Self::OneOf(names) => {
                let mut given = given(names).into_iter();
                Some(conflict(given.next()?, given.next()?))
            }
            Self::Conflicts(name, others) => {
                let other = given(others).into_iter().next();
                Some(conflict(given(&[name]).pop()?, other?))
            }
            Self::Requires(name, other) => {
                let (own, other) = (field(name), field(other));
                (own.is_given && !other.is_given)
                    .then(|| message!(own.remedy(), " needs ", other.remedy()))
            }
        }
    }
}

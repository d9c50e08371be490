//! An option that holds further requests, as a file can and a command line cannot.

use serde::de::{DeserializeOwned, MapAccess};

use super::{Field, Member, Rule, Slot};

/// Requests within a request: one, a list, or a map of them by name.
#[derive(Clone, Default)]
pub struct Sections<T>(pub T);

impl<T: DeserializeOwned> Member for Sections<T> {
    fn list(&self, slot: Slot, fields: &mut Vec<Field>, _: &mut Vec<Rule>) {
        let (name, help) = (slot.name(), slot.help.trim());
        fields.push(Field { name, help, is_given: true, is_required: false, is_url: false });
    }

    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        slot: Slot,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        if key == slot.name() {
            self.0 = map.next_value()?;
        }
        Ok(())
    }
}

//! The field numbers of ACLs, credentials and quotas.

use klamm_types::Timestamp;

use super::FormatError;
use super::field::{Field, Raw, Value, choice, message, write_bytes, write_message};
use crate::access::*;

macro_rules! by_code {
    ($($name:ident),*) => {$(
        impl Value for $name {
            fn write(&self, tag: u32, out: &mut Vec<u8>) {
                (*self as u32).write(tag, out);
            }

            fn read(raw: Raw) -> Result<Self, FormatError> {
                let number = u32::read(raw)?;
                let known = i8::try_from(number).ok().and_then($name::from_code);
                known.ok_or(FormatError::UnknownVariant { of: stringify!($name), number })
            }
        }
    )*};
}

by_code!(Operation, ResourceKind, Pattern, Permission, ScramMechanism, QuotaKind);

impl Value for Hidden {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_bytes(tag, &self.0, out);
    }

    fn read(raw: Raw) -> Result<Hidden, FormatError> {
        Ok(Hidden(raw.bytes()?.to_vec()))
    }
}

/// A snapshot holds the records that build it.
impl Value for Access {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_message(tag, out, |out| self.records().for_each(|record| record.write(1, out)));
    }

    fn read(raw: Raw) -> Result<Access, FormatError> {
        let mut access = Access::default();
        Vec::read(raw)?.iter().for_each(|record| access.apply(record));
        Ok(access)
    }
}

super::field::newtypes!(Rate, Timestamp);

message!(Acl { 1: kind, 2: pattern, 3: name, 4: principal, 5: host, 6: operation, 7: permission });
choice!(PatternFilter { 1: Only(pattern), 2: Applying });
message!(AclFilter { 1: kind, 2: pattern, 3: name, 4: principal, 5: host, 6: operation, 7: permission });
message!(ScramCredential { 1: salt, 2: iterations, 3: stored_key, 4: server_key });
message!(ScramUser { 1: id, 2: credentials });
message!(ScramChange { 1: user, 2: set, 3: remove });
choice!(Who { 1: Default, 2: Named(name) });
message!(QuotaEntity { 1: user, 2: client_id, 3: ip });
message!(QuotaChange { 1: entity, 2: set, 3: remove });

choice!(AccessRecord {
    1: AclAdded(acl),
    2: AclRemoved(acl),
    3: UserChanged { 1: name, 2: user },
    4: RevocationChanged { 1: principal, 2: issued_before },
    5: QuotasChanged { 1: entity, 2: quotas },
    6: DecoyKeyChosen(key),
});

choice!(AccessRequest {
    1: CreateAcls(acls),
    2: DeleteAcls(filters),
    3: AlterScram(changes),
    4: Revoke(changes),
    5: AlterQuotas { 1: changes, 2: validate_only },
});

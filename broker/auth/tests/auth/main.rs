mod acls;
mod names;
mod quotas;
mod sasl;

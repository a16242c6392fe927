//! Values whose schemas the derive cannot express.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

macro_rules! schema {
    ($type:ident, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// An object that is read without a type. The CRD has the fields that Strimzi's has.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Opaque(pub BTreeMap<String, Value>);

schema!(Opaque, { "type": "object", "x-kubernetes-preserve-unknown-fields": true });

/// Kafka settings by name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Settings(BTreeMap<String, Value>);

schema!(Settings, { "type": "object", "x-kubernetes-preserve-unknown-fields": true });

impl Settings {
    /// Each value as Kafka reads it: a list is joined by commas, and `null` leaves the setting out.
    pub fn to_strings(&self) -> Result<BTreeMap<String, String>, String> {
        let mut strings = BTreeMap::new();
        for (name, value) in self.0.iter().filter(|(_, value)| !value.is_null()) {
            let text = match value {
                Value::Array(items) => items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|all| all.join(",")),
                other => scalar(other),
            };
            let text = text.ok_or_else(|| format!("`{name}` must be a string, a number, a boolean or a list"))?;
            strings.insert(name.clone(), text);
        }
        Ok(strings)
    }
}

pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        // Helm turns large integers into floats, and Kafka refuses 604800000.0 as a long.
        Value::Number(number) if number.is_f64() => number.as_f64().map(|float| float.to_string()),
        Value::Number(number) => Some(number.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// Arithmetic as it was written. YAML takes the simplest kind for a number.
#[derive(Clone, Debug, Serialize)]
pub struct Formula(pub String);

schema!(Formula, { "x-kubernetes-int-or-string": true });

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Formula, D::Error> {
        let value = Value::deserialize(deserializer)?;
        scalar(&value).map(Formula).ok_or_else(|| serde::de::Error::custom(format!("{value} is not a formula")))
    }
}

/// A Kubernetes quantity as it was written, such as `500m` or `10Gi`.
#[derive(Clone, Debug, Serialize)]
pub struct Quantity(pub String);

schema!(Quantity, {
    "x-kubernetes-int-or-string": true,
    "pattern": r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$",
});

impl Quantity {
    /// The amount in thousandths, to which the API server also rounds up. `None` if it is no quantity.
    pub fn millis(&self) -> Option<u128> {
        let digits = self.0.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.0.len());
        let (number, suffix) = self.0.split_at(digits);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let (twos, tens): (u32, i32) = match suffix {
            "" => (0, 0),
            "n" => (0, -9),
            "u" => (0, -6),
            "m" => (0, -3),
            "k" => (0, 3),
            "M" => (0, 6),
            "G" => (0, 9),
            "T" => (0, 12),
            "P" => (0, 15),
            "E" => (0, 18),
            "Ki" => (10, 0),
            "Mi" => (20, 0),
            "Gi" => (30, 0),
            "Ti" => (40, 0),
            "Pi" => (50, 0),
            "Ei" => (60, 0),
            exponent => (0, exponent.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
        };
        let amount = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(1 << twos)?;
        let tens = tens + 3 - i32::from(u8::try_from(fraction.len()).ok()?);
        let scale = 10_u128.checked_pow(tens.unsigned_abs())?;
        if tens < 0 { Some(amount.div_ceil(scale)) } else { amount.checked_mul(scale) }
    }
}

/// By amount: the API server stores `1024Mi` as `1Gi`.
impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        self.0 == other.0 || self.millis().is_some_and(|amount| other.millis() == Some(amount))
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Quantity, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let quantity = scalar(&value).map(Quantity).filter(|quantity| quantity.millis().is_some());
        quantity.ok_or_else(|| serde::de::Error::custom(format!("{value} is not a quantity such as 10Gi")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn settings_read_as_kafka_would_write_them() {
        let written = json!({ "a": 7, "b": 6.048e8, "c": 0.5, "d": true, "e": ["compact", "delete"], "f": null });
        let strings = Settings::deserialize(written).unwrap().to_strings().unwrap();
        assert_eq!(
            json!(strings),
            json!({ "a": "7", "b": "604800000", "c": "0.5", "d": "true", "e": "compact,delete" })
        );
    }

    #[test]
    fn nested_setting_is_refused_by_name() {
        let error = Settings::deserialize(json!({ "retention": { "ms": 1 } })).unwrap().to_strings().unwrap_err();
        assert!(error.contains("`retention`"), "{error}");
    }

    #[test]
    fn quantities_compare_by_amount() {
        let quantity = |text: &str| Quantity(text.to_owned());
        for (left, right) in [("1024Mi", "1Gi"), ("0.5", "500m"), ("1.5Gi", "1536Mi"), ("1e3", "1k"), ("100u", "1m")] {
            assert_eq!(quantity(left), quantity(right));
        }
        assert_ne!(quantity("1G"), quantity("1Gi"));
        for text in ["", "Gi", "10GB", "-1", "1.2.3", "1e99"] {
            assert_eq!(quantity(text).millis(), None, "{text}");
        }
    }
}

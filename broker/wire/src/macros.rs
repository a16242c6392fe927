//! What the generated tables expand to.

/// Declares structs with public fields, and their encodings. A field is one line:
///
/// ```text
/// acks: i16 [0..],                          in every version
/// replica_id: i32 [0..=14] = -1,            up to version 14, with a default other than the type's
/// name: Option<String> [0..] null [12..],   `None` is on the wire only from version 12
/// @1 leader: Leader [12..],                 tagged field 1, sent only if it differs from its default
/// ```
macro_rules! structs {
    ($(
        pub struct $name:ident {
            $($field:ident: $ty:ty [$versions:pat] $(null [$nullable:pat])? $(= $default:expr)?,)*
            $(@$tag:literal $tagged:ident: $tagged_ty:ty [$tagged_versions:pat] $(= $tagged_default:expr)?,)*
        }
    )*) => {$(
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(pub $field: $ty,)*
            $(pub $tagged: $tagged_ty,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: default!($ty $(, $default)?),)*
                    $($tagged: default!($tagged_ty $(, $tagged_default)?),)*
                }
            }
        }

        impl Struct for $name {
            $(throttle_field!($field);)*
        }

        #[cfg(test)]
        impl crate::tests::Sample for $name {
            #[allow(unused_variables, reason = "a struct may have no fields")]
            fn sample(s: &mut crate::tests::Sampler) -> Self {
                Self {
                    $($field: match s.version {
                        $versions => sample!(s $(, $nullable)?),
                        _ => default!($ty $(, $default)?),
                    },)*
                    $($tagged: match s.version {
                        $tagged_versions => s.sample(),
                        _ => default!($tagged_ty $(, $tagged_default)?),
                    },)*
                }
            }
        }

        impl Field for $name {
            #[allow(unused_mut, reason = "only tagged fields are assigned afterwards")]
            fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
                let mut this = Self {
                    $($field: match r.version {
                        $versions => read!(r $(, $nullable)?),
                        _ => default!($ty $(, $default)?),
                    },)*
                    $($tagged: default!($tagged_ty $(, $tagged_default)?),)*
                };
                r.tagged_fields(&mut |_r, _tag| {
                    $(if matches!((_tag, _r.version), ($tag, $tagged_versions)) {
                        this.$tagged = Field::read(_r)?;
                    })*
                    Ok(())
                })?;
                Ok(this)
            }

            fn write(&self, w: &mut Encoder) {
                $(if let $versions = w.version {
                    write_field!(w, self.$field $(, $nullable)?);
                })*
                $(let $tagged = matches!(w.version, $tagged_versions)
                    && self.$tagged != default!($tagged_ty $(, $tagged_default)?);)*
                w.tag_count(0 $(+ usize::from($tagged))*);
                $(if $tagged {
                    w.tagged_field($tag, &self.$tagged);
                })*
            }
        }
    )*};
}

macro_rules! throttle_field {
    (throttle_time_ms) => {
        fn throttle_field(&mut self) -> Option<&mut i32> {
            Some(&mut self.throttle_time_ms)
        }
    };
    ($other:ident) => {};
}

macro_rules! default {
    ($ty:ty) => {
        <$ty>::default()
    };
    ($ty:ty, $value:expr) => {
        $value
    };
}

macro_rules! read {
    ($r:ident) => {
        Field::read($r)?
    };
    ($r:ident, $nullable:pat) => {
        if let $nullable = $r.version { Field::read($r)? } else { Some(Field::read($r)?) }
    };
}

#[cfg(test)]
macro_rules! sample {
    ($s:ident) => {
        $s.sample()
    };
    ($s:ident, $nullable:pat) => {
        if let $nullable = $s.version { $s.sample() } else { Some($s.sample()) }
    };
}

macro_rules! write_field {
    ($w:ident, $value:expr) => {
        $value.write($w)
    };
    ($w:ident, $value:expr, $nullable:pat) => {
        if let $nullable = $w.version { $value.write($w) } else { write_or_empty(&$value, $w) }
    };
}

/// Ties a request to its key, its versions and its response.
macro_rules! api {
    ($key:ident, $versions:expr, $request:ident, $response:ident) => {
        impl crate::Request for $request {
            const KEY: crate::ApiKey = crate::ApiKey::$key;
            const VERSIONS: std::ops::RangeInclusive<i16> = $versions;
            type Response = $response;
        }
        api!(@message $request, $request);
        api!(@message $response, $request);
    };
    (@message $message:ident, $request:ident) => {
        impl crate::Message for $message {
            fn decode(r: &mut Decoder, version: i16) -> Result<Self, DecodeError> {
                r.begin::<$request>(version)?;
                Field::read(r)
            }

            fn encode(&self, w: &mut Encoder, version: i16) {
                w.begin::<$request>(version);
                self.write(w);
            }

            fn throttle_time_ms(&mut self) -> Option<&mut i32> {
                self.throttle_field()
            }
        }
    };
}

macro_rules! api_keys {
    ($($constant:ident = $key:literal, $name:literal, flexible $flexible:expr;)*) => {
        impl crate::ApiKey {
            $(pub const $constant: Self = Self($key);)*

            /// Kafka's name for the API, such as `Produce`, or `Unknown`.
            pub const fn name(self) -> &'static str {
                match self.0 {
                    $($key => $name,)*
                    _ => "Unknown",
                }
            }

            pub(crate) const fn first_flexible(self) -> i16 {
                match self.0 {
                    $($key => $flexible,)*
                    _ => i16::MAX,
                }
            }
        }
    };
}

macro_rules! error_codes {
    ($($constant:ident = $code:literal, retriable $retriable:literal;)*) => {
        impl crate::ErrorCode {
            $(pub const $constant: Self = Self($code);)*

            /// The constant's name, such as `NOT_CONTROLLER`, or `UNKNOWN_ERROR_CODE`.
            pub const fn name(self) -> &'static str {
                match self.0 {
                    $($code => stringify!($constant),)*
                    _ => "UNKNOWN_ERROR_CODE",
                }
            }

            /// Whether Kafka's clients treat the error as passing.
            pub const fn is_retriable(self) -> bool {
                match self.0 {
                    $($code => $retriable,)*
                    _ => false,
                }
            }
        }
    };
}

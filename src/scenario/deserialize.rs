//! Reads typed values from a table of keys, with errors in the user's terms and at the key at fault.
//!
//! serde reports each kind of fault through a method of its own, so the error type here words each one directly.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use toml::Value;

use crate::error::{Error, Key, Result};
use crate::text::suggest;

pub(crate) fn deserialize_keys<T: DeserializeOwned>(keys: &Value) -> Result<T> {
    T::deserialize(KeyDeserializer { key: Key::default(), content: Content::Value(keys) }).map_err(|fault| fault.0)
}

/// Reads a file that is built into the program, such as the catalog of cards.
pub(crate) fn deserialize_built_in<T: DeserializeOwned>(text: &str) -> T {
    deserialize_keys(&Value::Table(text.parse().expect("a built-in file is TOML"))).expect("a built-in file is sound")
}

#[derive(Debug)]
struct KeyError(Error);

type Outcome<T> = std::result::Result<T, KeyError>;

impl Display for KeyError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for KeyError {}

impl de::Error for KeyError {
    /// The quantities word their faults as a cause and a remedy, with a semicolon between them.
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        Self(match message.rsplit_once("; ") {
            Some((cause, remedy)) => Error::new(cause).help(remedy),
            None => Error::new(message),
        })
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Map => "a table".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Str(text) => format!("{text:?}"),
            Unexpected::Bool(flag) => format!("`{flag}`"),
            Unexpected::Signed(number) => format!("`{number}`"),
            Unexpected::Float(number) => format!("`{number:?}`"),
            _ => "this".to_owned(),
        };
        Self(Error::new(format!("{found} cannot be used here")).help(format!("write {expected}")))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        let belongs_under_read = ["columns", "only", "except", "dates"].contains(&name) && known.contains(&"read");
        let remedy =
            if belongs_under_read { format!("write `read.{name}`") } else { suggest(name, known.iter().copied()) };
        Self(Error::new(format!("unknown key `{name}`")).help(remedy))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self(Error::new(format!("unknown value `{name}`")).help(suggest(name, known.iter().copied())))
    }

    fn missing_field(name: &'static str) -> Self {
        Self(Error::new(format!("the key `{name}` is missing")).help(format!("add `{name}` to this table")))
    }
}

/// A value or the name of a key, with the key at which it stands.
struct KeyDeserializer<'a> {
    key: Key,
    content: Content<'a>,
}

#[derive(Clone, Copy)]
enum Content<'a> {
    Name(&'a str),
    Value(&'a Value),
}

type Entries<'a, T> = std::vec::IntoIter<T>;

impl<'a> KeyDeserializer<'a> {
    /// Places a fault at this key, unless it arose at a key below.
    fn located<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|fault| self.locate(fault))
    }

    fn locate(&self, KeyError(error): KeyError) -> KeyError {
        KeyError(error.at(self.key.clone()))
    }

    fn mismatch(&self, expected: &str) -> KeyError {
        let found = match self.content {
            Content::Name(name) => Unexpected::Str(name),
            Content::Value(Value::String(text)) => Unexpected::Str(text),
            Content::Value(&Value::Integer(number)) => Unexpected::Signed(number),
            Content::Value(&Value::Float(number)) => Unexpected::Float(number),
            Content::Value(&Value::Boolean(flag)) => Unexpected::Bool(flag),
            Content::Value(Value::Array(_)) => Unexpected::Seq,
            Content::Value(Value::Table(_)) => Unexpected::Map,
            Content::Value(Value::Datetime(_)) => Unexpected::Other("a date"),
        };
        self.locate(de::Error::invalid_type(found, &expected))
    }

    /// A date counts as text, so that `start = 2027-01-04` may be written with or without quotes.
    fn text(&self) -> Outcome<String> {
        match self.content {
            Content::Name(name) => Ok(name.to_owned()),
            Content::Value(Value::String(text)) => Ok(text.clone()),
            Content::Value(Value::Datetime(date)) => Ok(date.to_string()),
            Content::Value(_) => Err(self.mismatch("text in quotes")),
        }
    }

    fn integer<T: TryFrom<i64>>(&self, expected: &str) -> Outcome<T> {
        match self.content {
            Content::Value(&Value::Integer(number)) => T::try_from(number).map_err(|_| self.mismatch(expected)),
            _ => Err(self.mismatch(expected)),
        }
    }

    fn items(&self) -> Outcome<SeqDeserializer<Entries<'a, Self>, KeyError>> {
        let Content::Value(Value::Array(items)) = self.content else {
            return Err(self.mismatch("a list in square brackets"));
        };
        let item = |(index, value): (usize, &'a Value)| Self {
            key: self.key.and(&index.to_string()),
            content: Content::Value(value),
        };
        Ok(SeqDeserializer::new(items.iter().enumerate().map(item).collect::<Vec<_>>().into_iter()))
    }

    fn keys(&self) -> Outcome<MapDeserializer<'a, Entries<'a, (Self, Self)>, KeyError>> {
        let Content::Value(Value::Table(table)) = self.content else { return Err(self.mismatch("a table of keys")) };
        let pair = |(name, value): (&'a String, &'a Value)| {
            let key = self.key.and(name);
            (Self { key: key.clone(), content: Content::Name(name) }, Self { key, content: Content::Value(value) })
        };
        Ok(MapDeserializer::new(table.iter().map(pair).collect::<Vec<_>>().into_iter()))
    }

    /// The variant that the text names, in any letter case.
    fn variant(&self, variants: &[&str]) -> Outcome<String> {
        let text = self.text()?;
        Ok(variants
            .iter()
            .find(|variant| variant.eq_ignore_ascii_case(&text))
            .map_or(text, |&variant| variant.to_owned()))
    }
}

impl<'a> IntoDeserializer<'a, KeyError> for KeyDeserializer<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for KeyDeserializer<'a> {
    type Error = KeyError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.content {
            Content::Value(&Value::Integer(number)) => self.located(visitor.visit_i64(number)),
            Content::Value(&Value::Float(number)) => self.located(visitor.visit_f64(number)),
            Content::Value(&Value::Boolean(flag)) => self.located(visitor.visit_bool(flag)),
            Content::Value(Value::Array(_)) => self.deserialize_seq(visitor),
            Content::Value(Value::Table(_)) => self.deserialize_map(visitor),
            _ => self.deserialize_str(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.content {
            Content::Value(&Value::Boolean(flag)) => visitor.visit_bool(flag),
            _ => Err(self.mismatch("true or false, without quotes")),
        }
    }

    fn deserialize_u32<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_u32(self.integer("a whole number from 0 to 4,294,967,295, without quotes")?)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_u64(self.integer("a whole number, zero or more, without quotes")?)
    }

    fn deserialize_i32<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_i32(self.integer("a whole number, without quotes")?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.located(visitor.visit_str(&self.text()?))
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.located(self.items()?.deserialize_any(visitor))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.located(visitor.visit_map(self.keys()?))
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Outcome<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, variants: &[&str], visitor: V) -> Outcome<V::Value> {
        self.located(visitor.visit_enum(StrDeserializer::new(&self.variant(variants)?)))
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i64 u8 u16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct ignored_any
    }
}

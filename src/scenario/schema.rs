//! The JSON Schemas of the files that users write, in the draft that editors' TOML plug-ins read.
//!
//! Deriving them takes a tenth of the build, so they are saved in `schemas/`, and derived only under that feature.

#[cfg(not(feature = "schemas"))]
macro_rules! json_schema {
    ($file:ty, $name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/", $name, ".json")).trim_end().to_owned()
    };
}

#[cfg(feature = "schemas")]
macro_rules! json_schema {
    ($file:ty, $name:literal) => {{
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        format!("{:#}", generator.into_root_schema_for::<$file>().as_value())
    }};
}

pub(crate) use json_schema;

//! Prints the JSON Schema of a report: `cargo run -p diagnose-schema > docs/report.schema.json`.

use diagnose_core::Report;
use schemars::generate::SchemaSettings;

fn main() {
    // As written, not as read: a field that may be null is still always there.
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    println!("{:#}", generator.into_root_schema_for::<Report>().as_value());
}

//! Parses JSON with serde_json, and prints it again.

#[path = "../rounds.rs"]
mod rounds;

fn main() {
    rounds::run(|input| {
        let value: serde_json::Value = serde_json::from_str(input).expect("JSON");
        serde_json::to_string_pretty(&value).expect("text").len()
    });
}

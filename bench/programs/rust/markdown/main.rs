//! Turns Markdown into HTML with pulldown-cmark.

#[path = "../rounds.rs"]
mod rounds;

use pulldown_cmark::{html, Options, Parser};

fn main() {
    rounds::run(|input| {
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(input, Options::all()));
        page.len()
    });
}

//! The exports of the WebAssembly module. Arguments and results cross as JSON text, and `js/src` gives them their
//! JavaScript face.

mod authoring;
mod convert;
mod middleware;
mod pack;
mod parser;
mod tools;
mod validator;

use wasm_bindgen::prelude::*;

/// Makes a panic an `Error` with its message. JavaScript then starts the module afresh.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

# Sourced in the repository's root. Installs what is missing for the WebAssembly build under target/, and puts it on PATH.
tools=$PWD/target/js/tools
export PATH=$tools/bin:$PATH

has_target() { [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]; }
if ! has_target && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
    rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 binaryen=121
  hash -r
fi
has_target || rustup target add wasm32-unknown-unknown

# The command must have just the version of the crate.
version=$(grep -A1 '^name = "wasm-bindgen"$' Cargo.lock | cut -s -d'"' -f2 | tail -n 1)
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
  CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --root "$tools" --version "$version" --bin wasm-bindgen wasm-bindgen-cli
fi

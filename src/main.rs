//! The `rulemend` command.

// With that feature the library sets the allocator.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rulemend::cli::run(std::env::args_os()).into()
}

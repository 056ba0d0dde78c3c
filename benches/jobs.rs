//! Times the jobs that `figures.py` sends on stdin, and prints a JSON list of their microseconds, or 0 for none.

use std::hint::black_box;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rulemend::{Pack, Parser, Reply, Toolset};
use serde_json::Value;

#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The least mean of seven rounds of a twentieth of a second.
fn microseconds<T>(work: impl Fn() -> T) -> f64 {
    let round = |_| {
        let (start, mut calls) = (Instant::now(), 0.0);
        while start.elapsed() < Duration::from_millis(50) {
            drop(black_box(work()));
            calls += 1.0;
        }
        start.elapsed().as_secs_f64() * 1e6 / calls
    };
    (0..7).map(round).fold(f64::INFINITY, f64::min)
}

fn time(job: &Value) -> Result<f64, rulemend::Error> {
    let field = |key: &str| job[key].as_str().unwrap_or_default();
    let (text, python) = (field("text"), Pack::load("python")?);
    let reply = Reply::from(text).source(job["source"].as_str());
    let parser = job.get("schema").cloned().map_or_else(|| Pack::load("strategy")?.parser(), Parser::new)?;
    Ok(match (field("kind"), job.get("tools").map(Toolset::new).transpose()?) {
        ("peer", _) => 0.0,
        ("json", _) => microseconds(|| serde_json::from_str::<Value>(text)),
        ("yaml", _) => microseconds(|| serde_yaml::from_str::<Value>(text)),
        ("diagnose", _) => microseconds(|| python.diagnose(field("stderr"))),
        ("guard", _) => microseconds(|| python.guard(field("original"), field("patched"))),
        ("stream", _) => {
            let pieces: Vec<String> = text.chars().chunks(4).into_iter().map(Iterator::collect).collect();
            microseconds(|| {
                let mut stream = parser.stream();
                pieces.iter().for_each(|piece| stream.feed(piece));
                parser.try_parse(stream.text())
            })
        }
        (_, Some(tools)) => microseconds(|| tools.try_parse(reply)),
        (_, None) => microseconds(|| parser.try_parse(reply)),
    })
}

fn main() -> Result<(), rulemend::BoxError> {
    let jobs: Vec<Value> = serde_json::from_reader(std::io::stdin().lock())?;
    println!("{:?}", jobs.iter().map(time).collect::<Result<Vec<_>, _>>()?);
    Ok(())
}

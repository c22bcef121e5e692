//! A branch that goes one way nine times in ten, and an indirect call that goes to one function three times in four.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static SINK: AtomicU32 = AtomicU32::new(0);

#[inline(never)]
fn often(x: u32) {
    SINK.store(x, Relaxed);
}

#[inline(never)]
fn seldom(x: u32) {
    SINK.store(!x, Relaxed);
}

trait Handler {
    fn handle(&self, x: u32);
}

struct Usual;
struct Other;

impl Handler for Usual {
    fn handle(&self, x: u32) {
        SINK.store(x / 3, Relaxed);
    }
}

impl Handler for Other {
    fn handle(&self, x: u32) {
        SINK.store(x / 5, Relaxed);
    }
}

#[inline(always)]
fn choose(x: u32) {
    if x % 10 == 0 {
        seldom(x);
    } else {
        often(x);
    }
}

#[inline(never)]
fn step(x: u32, handler: &dyn Handler) {
    choose(x);
    handler.handle(x);
}

fn main() {
    let handlers: [&dyn Handler; 4] = [&Usual, &Usual, &Usual, &Other];
    for x in 0..200_000_000 {
        step(x, handlers[x as usize % 4]);
    }
    println!("{}", SINK.load(Relaxed));
}
